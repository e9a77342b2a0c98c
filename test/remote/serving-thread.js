import { parentPort, workerData } from 'node:worker_threads';
import { openHistorian } from 'historian-engine';
import { serveHistorian } from 'historian-engine/remote';

serveHistorian(await openHistorian(workerData), parentPort);
