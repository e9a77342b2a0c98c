import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, test } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { launchChromium } from '../../bench/browser.js';
import { talk } from '../../bench/stores.js';
import { demonstrate } from '../../build/src/cli/demo/demonstrate.js';
import { openHistorian } from '../../dist/src/index.js';

const MAIN = fileURLToPath(new URL('../../dist/src/cli/main.js', import.meta.url));
const TRANSCRIPTS = process.env.TRANSCRIPTS ?? fileURLToPath(new URL('../../../shared/transcripts', import.meta.url));
const REAL = join(TRANSCRIPTS, 'pi/refactor-two-compactions.jsonl');
const MARKUP = `</script></title><!--<script><img class="planted" src="x.png" onerror="window.ran=1">&amp;$&\u2028"'`;

const scratch = mkdtempSync(join(tmpdir(), 'historian-report-'));
const browser = await launchChromium();
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true, force: true });
});

const figure = (value) => value.toLocaleString('en-US');
const view = (page, name) => page.getByRole('region', { name });
const currentEvent = (page) => page.locator('.journal [aria-current=true]').textContent();

async function command(...args) {
  const { stdout } = await promisify(execFile)(process.execPath, [MAIN, ...args, '--json'], { cwd: scratch });
  return JSON.parse(stdout);
}

/** Runs `use` on a page, which must log no error and ask for nothing that is not under `url`. */
async function visit(url, use, options) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on('console', (message) => ['error', 'warning'].includes(message.type()) && faults.push(message.text()));
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
  try {
    await page.goto(url);
    await page.locator('h1').waitFor();
    await use(page);
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
  }
}

const visitFile = (name, use, options) => visit(pathToFileURL(join(scratch, name)).href, use, options);

/** Opens the first summary, and its first child, down to a message. Gives that message's text. */
async function openFirstMessage(page) {
  let branch = view(page, 'Summaries');
  do {
    branch = branch.locator('details').first();
    await branch.locator('summary').first().press('Enter');
  } while ((await branch.getAttribute('class')) !== 'message');
  return branch.locator('pre').textContent();
}

async function assertMarkupIsText(page) {
  assert.equal(await page.locator('.planted').count(), 0);
  assert.equal(await page.evaluate(() => window.ran), undefined);
}

void test('the report of a real transcript', { skip: !existsSync(REAL) && `${REAL} is absent` }, async () => {
  const result = await command('replay', REAL, '--context-limit', '32000', '--report', 'real.html');
  await visitFile('real.html', async (page) => {
    const overview = await page.locator('.overview').textContent();
    for (const field of ['requests', 'peakTokens', 'tokensSent', 'tokensWithoutCompaction']) {
      assert.ok(overview.includes(figure(result[field])), field);
    }
    await page.locator('.u-over').first().click();
    assert.match(await currentEvent(page), /compiled: r\d+/);
    await page
      .getByRole('button', { name: /^summarizing → publishing/ })
      .locator('rect')
      .click();
    assert.equal(await page.locator('.state.current').textContent(), 'publishing');
    assert.match(await openFirstMessage(page), /refactored/);
    await page.locator('.noop > summary').first().click();
    await page.locator('.noop td button').first().click();
    assert.match(await currentEvent(page), /no-op/);
  });
});

void test('the report of a stored session', async (suite) => {
  const historian = await openHistorian({ path: join(scratch, 'stored') });
  const demo = await demonstrate(historian);
  const events = await (await historian.session('demo')).events();
  await historian.session('empty');
  const stuck = await historian.session('stuck', { contextLimit: 8_000 });
  await stuck.setSystem('Be brief. '.repeat(2_000));
  await stuck.append(talk(2));
  await stuck.settled();
  await stuck.compile();
  const noops = (await stuck.events()).filter(({ type }) => type === 'noop');
  const late = await historian.session('late', { contextLimit: 8_000, auto: false });
  await late.append(talk(200));
  await late.compile();
  await late.append(talk(200));
  await historian.close();
  for (const id of ['demo', 'empty', 'stuck', 'late'])
    await command('report', id, '--store', 'stored', '--output', `${id}.html`);

  await suite.test('counts each edge, and lights the path of a stale snapshot with its lift', () =>
    visitFile('demo.html', async (page) => {
      const edge = page.getByRole('button', { name: /^validating → refreshingWithLift/ });
      const taken = events.filter(({ to }) => to === 'refreshingWithLift');
      assert.equal(await edge.locator('text').textContent(), String(taken.length));
      await edge.press('Enter');
      assert.equal(await currentEvent(page), `${taken[0].n}validating → refreshingWithLift`);
      assert.equal(await page.locator('.state.current').textContent(), 'refreshingWithLift');
      const lit = (await page.locator('.edge.lit title').allTextContents()).map((title) => title.split(' (')[0]);
      assert.deepEqual(
        lit.filter((move) => !move.endsWith('triggering')),
        ['triggering → waiting', 'waiting → validating', 'validating → refreshingWithLift'],
      );
    }),
  );

  await suite.test('works by keyboard', () =>
    visitFile('demo.html', async (page) => {
      for (const key of ['Tab', 'Home', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
      const second = events.filter(({ type }) => type === 'compiled')[1];
      assert.ok(
        (await page.locator('.legend').first().textContent()).startsWith(`Request 2: ${figure(second.tokens)}`),
      );
      assert.ok((await currentEvent(page)).includes(`compiled: ${second.requestId},`));
      await page.keyboard.press('Home');
      assert.equal(await currentEvent(page), '1idle → triggering');
      await page.getByLabel('Step by').selectOption('published');
      await page.getByRole('button', { name: 'Next' }).press('Space');
      assert.ok((await currentEvent(page)).includes(`published: ${demo.summary.id}`));
      assert.match(await openFirstMessage(page), /^Some invoices are off by one cent/);
    }),
  );

  await suite.test('names a stall, and groups the no-ops that led to it', () =>
    visitFile('stuck.html', async (page) => {
      assert.match(await page.locator('.alarm').textContent(), /^stalled: the system text/);
      assert.ok(noops.length > 1);
      const group = page.locator('.noop > summary');
      assert.ok(
        (await group.textContent()).startsWith(`${noops.length} ×${noops[0].reason}${noops[0].arm ?? 'no arm'}`),
      );
      await group.press('Enter');
      await page.locator('.noop td button').last().press('Enter');
      assert.ok((await currentEvent(page)).startsWith(`${noops.at(-1).n}no-op`));
    }),
  );

  await suite.test('shows where a session stands now, and that its requests are degraded', () =>
    visitFile('late.html', async (page) => {
      const present = await page.locator('.present').textContent();
      assert.match(present, /^Next request: [\d,]+ of 8,000 tokens .* Queued work: \d+ runnable\.$/);
      assert.match((await page.locator('.alarm').allTextContents()).join('\n'), /over the context limit.*\n.*degraded/);
      assert.match(await page.locator('.overview dl').textContent(), /with 1 swap; 1 degraded/);
    }),
  );

  await suite.test('zooms, and shows all again by a button or Escape', () =>
    visitFile('demo.html', async (page) => {
      const plot = page.locator('.plot').first();
      const showAll = plot.getByRole('button', { name: 'Show all' });
      for (const undo of [() => showAll.click(), () => plot.press('Escape')]) {
        const drag = { sourcePosition: { x: 100, y: 50 }, targetPosition: { x: 300, y: 50 } };
        await plot.locator('.u-over').dragTo(plot.locator('.u-over'), drag);
        await showAll.waitFor();
        await undo();
        await showAll.waitFor({ state: 'hidden' });
      }
    }),
  );

  await suite.test('says so where there is nothing to show', () =>
    visitFile('empty.html', async (page) => {
      assert.match(await page.locator('main').innerText(), /no request yet[^]*no messages yet[^]*no no-op/);
    }),
  );

  await suite.test('fits a narrow window, and redraws its chart in the dark', () =>
    visitFile(
      'demo.html',
      async (page) => {
        await openFirstMessage(page);
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
        const light = await page.evaluate(() => document.querySelector('canvas').toDataURL());
        await page.emulateMedia({ colorScheme: 'dark' });
        await page.waitForFunction((before) => document.querySelector('canvas').toDataURL() !== before, light);
      },
      { viewport: { width: 360, height: 700 } },
    ),
  );
});

void test('markup in a transcript stays text', async () => {
  const messages = talk(120).map(({ role, content }) => ({ role, content: `${MARKUP} ${content}` }));
  writeFileSync(join(scratch, '<b class=planted>.json'), JSON.stringify(messages));
  await command('replay', '<b class=planted>.json', '--context-limit', '8000', '--report', 'markup.html');
  await visitFile('markup.html', async (page) => {
    assert.match(await page.locator('h1').textContent(), /^<b class=planted>/);
    assert.equal(await openFirstMessage(page), messages[0].content);
    await assertMarkupIsText(page);
    const policy = await page.locator('meta[http-equiv=Content-Security-Policy]').getAttribute('content');
    assert.match(policy, /^default-src 'none'; script-src 'sha256-[^']+';.* connect-src 'none';/);
  });
});

void test('the live page follows a store that another process writes', async (t) => {
  const summarizer = { contextLimit: 100_000, summarize: async () => ({ text: MARKUP, stop: 'end', model: MARKUP }) };
  const historian = await openHistorian({ path: join(scratch, 'live'), summarizer });
  t.after(() => historian.close());
  const server = spawn(process.execPath, [MAIN, 'inspect', '--store', join(scratch, 'live')]);
  t.after(() => server.kill());
  const [url] = await once(createInterface(server.stdout), 'line');

  await visit(url, async (page) => {
    await page.getByText('no session yet').waitFor();
    const session = await historian.session(MARKUP, { contextLimit: 8_000, group: MARKUP });
    const feed = async (messages) => {
      await session.append(messages);
      await session.settled();
      await session.compile();
    };
    await feed(talk(100));
    await page.locator('td a').waitFor();
    await assertMarkupIsText(page);
    await page.locator('td a').press('Enter');
    await page.getByText('Request 1:').waitFor();
    assert.equal(await page.locator('h1').textContent(), MARKUP);
    assert.match(await openFirstMessage(page), /^Message 0\./);
    assert.equal(await page.locator('.summary pre').first().textContent(), MARKUP);
    await page.getByRole('button', { name: /^triggering → waiting/ }).press('Enter');
    const chosen = await currentEvent(page);

    await feed(talk(2, 100));
    await page.getByText('Request 2:').waitFor();
    assert.equal(await currentEvent(page), chosen);
    assert.equal(await page.locator('.message[open]').count(), 1);
    await assertMarkupIsText(page);

    const raw = page.locator('.raw').last();
    await raw.locator('summary').first().press('Enter');
    await raw.getByRole('button', { name: 'Show more' }).press('Enter');
    await raw.getByText('Message 101.').waitFor();
    await session.edit(101, { role: 'user', content: 'Edited.', tokens: 70 });
    await raw.getByText('Edited.').waitFor();
    await session.remove([102]);
    await session.append(talk(1, 500));
    await raw.getByText('Message 500.').waitFor();
    await raw.getByText('Message 101.').waitFor({ state: 'detached' });
  });
});
