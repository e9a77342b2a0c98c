import { statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { replay } from '../dist/src/cli/replay/replay.js';
import { writeReport } from '../dist/src/report/write-report.js';
import { hasChromium, launchChromium } from './browser.js';
import { under } from './rows.js';
import { BRIEF, talk, withEngine } from './stores.js';

const MOST_MS = 2_000;
const MOST_SAMPLES = 5;

/** From navigation to the frame after the charts are drawn, in a page that has cached nothing. */
async function openingMs(browser, file) {
  const page = await browser.newPage();
  await page.goto(pathToFileURL(file).href);
  const ms = await page.evaluate(async () => {
    if (!document.querySelector('.legend b')) throw new Error('the report was not drawn');
    await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    return performance.now();
  });
  await page.close();
  return ms;
}

/** Opening the report of a replay, which holds every event and a request for each second message. */
export async function* report({ scale, samples }) {
  if (!hasChromium) {
    console.error('skipped: chromium is not on PATH');
    return;
  }
  const messages = scale(16_000);
  yield* await withEngine({ summarizer: BRIEF }, async (historian, folder) => {
    const file = join(folder, 'report.html');
    const events = [];
    await replay(historian, talk(messages), {
      session: 'long',
      contextLimit: 16_000,
      onEvent: (event) => events.push(event),
    });
    await writeReport(file, await historian.session('long'), events);
    const browser = await launchChromium();
    try {
      const times = [];
      while (times.length < Math.min(samples, MOST_SAMPLES)) times.push(await openingMs(browser, file));
      const median = times.sort((a, b) => a - b)[times.length >> 1];
      return [
        under(`opening a report, ${messages} messages, ${events.length} events`, median, 'ms', MOST_MS),
        { name: 'the size of that report', value: statSync(file).size / 1e6, unit: 'MB' },
      ];
    } finally {
      await browser.close();
    }
  });
}
