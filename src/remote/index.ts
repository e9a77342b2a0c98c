export * from './client.js';
export { type ServedPort, serveHistorian, type ServeOptions } from './server.js';
export { startHistorian, type StartOptions } from './start.js';
