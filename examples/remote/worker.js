import { startHistorian } from 'historian-engine/remote';

const historian = await startHistorian({ path: './history' });
const session = await historian.session('chat', { contextLimit: 200_000 });
const [seq] = await session.append([{ role: 'user', content: 'Why does the build fail?' }]);
console.log(`seq ${seq}`);
await historian.close();
