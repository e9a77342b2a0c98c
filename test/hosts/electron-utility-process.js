import { EventEmitter } from 'node:events';
import { pathToFileURL } from 'node:url';
import { parentPort, workerData } from 'node:worker_threads';
import { asMessagePortMain } from '../remote/message-port-main.js';

// Runs a file on this thread with the `process.parentPort` of Electron's utility process.

process.parentPort = new EventEmitter();
await import(pathToFileURL(workerData).href);
parentPort.on('message', ({ data, ports = [] }) =>
  process.parentPort.emit('message', { data, ports: ports.map(asMessagePortMain) }),
);
