import { MessageChannel } from 'node:worker_threads';
import { onTestFinished } from 'vitest';
import { connectHistorian, serveHistorian } from '../../src/remote/index.js';
import { engine } from '../support/engine.js';
import { asMessagePortMain } from './message-port-main.js';

/** A browser's port, which says nothing when its peer goes. */
function asWebPort(port) {
  return {
    postMessage: (message) => port.postMessage(message),
    addEventListener: (type, listener) => type === 'message' && port.addEventListener(type, listener),
    removeEventListener: (type, listener) => port.removeEventListener(type, listener),
    close: () => port.close(),
  };
}

export const SHAPES = { Node: (port) => port, web: asWebPort, Electron: asMessagePortMain };

export function portPair(shape = 'Node') {
  const { port1, port2 } = new MessageChannel();
  onTestFinished(() => port1.close());
  return [port1, port2].map(SHAPES[shape]);
}

export function clientOf(historian, { shape, limits, link } = {}) {
  const [serverPort, clientPort] = portPair(shape);
  const served = serveHistorian(historian, serverPort, limits);
  return { served, serverPort, clientPort, client: connectHistorian(clientPort, link) };
}

/** A real engine, and a client on the other end of a port. */
export async function connected(options = {}) {
  const opened = await engine(options.engine);
  return { ...opened, ...clientOf(opened.historian, options) };
}

/** A summarizer that never answers. `reached` resolves with its signal. */
export function silentSummarizer() {
  let summarize;
  const reached = new Promise((resolve) => {
    summarize = (_request, { signal }) => new Promise(() => resolve(signal));
  });
  return { summarizer: { contextLimit: 100_000, summarize }, reached };
}
