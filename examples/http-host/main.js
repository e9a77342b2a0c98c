import { once } from 'node:events';
import { startHistorian } from 'historian-engine/remote';
import { serverOf } from './server.js';

// node examples/http-host/main.js [STORE] [PORT]

const [path = './history', port = '8787'] = process.argv.slice(2);

const historian = await startHistorian({ path });
const server = serverOf(historian).listen(Number(port), '127.0.0.1');
await once(server, 'listening');
console.log(`http://127.0.0.1:${server.address().port}`);

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void historian.close());

const { code, message } = await historian.disconnected;
server.close();
server.closeAllConnections();
if (code !== 'closed') throw new Error(message);
