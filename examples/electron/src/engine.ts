import { join } from 'node:path';
import { openHistorian } from 'historian-engine';
import { serveHistorian } from 'historian-engine/remote';

export type Order = { type: 'connect'; sessions: string[] } | { type: 'close' };

const historian = await openHistorian({
  path: process.argv[2],
  workers: { path: join(import.meta.dirname, 'worker.js') },
});

process.parentPort.on('message', ({ data, ports: [port] }) => {
  const order: Order = data;
  if (order.type === 'close') void historian.close().finally(() => process.exit());
  else void serveHistorian(historian, port, { sessions: order.sessions }).disconnected.then(() => port.close());
});
