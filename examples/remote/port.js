import { openHistorian } from 'historian-engine';
import { serveHistorian } from 'historian-engine/remote';
import { connectHistorian } from 'historian-engine/remote/client';

const historian = await openHistorian({ path: './history' });
await (await historian.session('chat')).append([{ role: 'user', content: 'Hello.' }]);

const { port1, port2 } = new MessageChannel();
serveHistorian(historian, port1, { sessions: ['chat'], readOnly: true });

const client = connectHistorian(port2); // wherever port2 has been sent
const session = await client.session('chat');
console.log(`${(await session.messages()).length} message`);
await session.remove([1]).catch((error) => console.log(error.code)); // forbidden

await client.close();
await historian.close();
