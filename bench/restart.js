import { openHistorian } from 'historian-engine';
import { BRIEF } from './stores.js';

// node bench/restart.js STORE SESSION prints the milliseconds that a new process takes over its first compile.

const [path, id] = process.argv.slice(2);
const historian = await openHistorian({ path, summarizer: BRIEF });
const start = performance.now();
await (await historian.session(id)).compile();
console.log(performance.now() - start);
await historian.close();
