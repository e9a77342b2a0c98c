import { EventEmitter } from 'node:events';

/** Makes a Node port behave as Electron's: an emitter of `{ data, ports }` that needs `start` and transfers nothing. */
export function asMessagePortMain(port) {
  const shaped = new EventEmitter();
  let isStarted = false;
  port.on('close', () => shaped.emit('close'));
  return Object.assign(shaped, {
    start() {
      if (!isStarted) port.on('message', (data) => shaped.emit('message', { data, ports: [] }));
      isStarted = true;
    },
    postMessage(message, transfer = []) {
      if (transfer.length > 0) throw new TypeError('Port at index 0 is not a valid port');
      port.postMessage(message);
    },
    close: () => port.close(),
  });
}
