import { setTimeout } from 'node:timers/promises';
import { expect } from 'vitest';
import { marksIn, speaker } from './histories.js';
import { blocks, expectExtends, expectNothingLost, expectValid } from './promises.js';

const within = ({ first, last }, seq) => first <= seq && seq <= last;
const holdsTools = (message) => blocks(message).some(({ type }) => type === 'tool_call' || type === 'tool_result');

/**
 * Drives a session beside a plain reference: a list of messages, which every check scans from the start.
 * A summary quotes one mark of each message that it was written from, so its text shows what it stands for.
 */
export class Trial {
  live = [];
  pins = new Set();
  holds = [];
  /** The seq of every mark that was ever given, and the marks that may never be seen again. */
  seqOfMark = new Map();
  forbidden = new Set();
  requests = [];
  faults = [];
  published = [];
  #everPinned = new Set();
  #say = speaker();
  #mood = 'well';
  #calls = 0;
  #lastSeq = 0;
  #last;
  #hasTools = false;

  constructor(id, transcript, open) {
    this.id = id;
    this.open = () => open({ contextLimit: 30_000, transcript, summarize: (request) => this.#summarize(request) });
  }

  async start(options = {}) {
    this.historian = await this.open();
    this.historian.on((event) => {
      if (event.type === 'published' && event.session === this.id) this.published.push(event);
      if (event.type === 'failed' && !['error', 'refusal'].includes(event.cause)) this.faults.push(event.message);
    });
    this.session = await this.historian.session(this.id, options);
  }

  async #summarize(request) {
    if (request.session === this.id) this.#inspect(request);
    if (this.#mood === 'slow') await setTimeout(8);
    if (this.#mood === 'flaky' && ++this.#calls % 3 === 0) throw new Error('down');
    if (this.#mood === 'refusing' && request.first % 4 === 0 && request.kind !== 'transition')
      return { text: '', stop: 'refusal' };
    const quoted = marksIn(request.source).slice(0, request.kind === 'merge' ? 1 : 6);
    return { text: `S ${quoted.map((mark) => mark.replaceAll('<', '{').replaceAll('>', '}')).join('')}`, stop: 'end' };
  }

  #inspect(request) {
    this.requests.push(request);
    const fault = (what) => this.faults.push(`${request.kind} ${request.first}..${request.last} ${what}`);
    // A copied sliver quotes its marks as they are, so what is recalled does not count as raw.
    const isRecalled = (at) => JSON.stringify(request.messages[at - 1]?.content ?? '').startsWith('"Recall your');
    const marks = marksIn(request.messages.filter((_, at) => !isRecalled(at)));
    const recalled = [
      ...JSON.stringify(request.messages).matchAll(/Recall your summary of messages? (\d+)(?: to (\d+))?/g),
    ].map(([, first, last = first]) => ({ first: Number(first), last: Number(last) }));
    for (const mark of [...marksIn(request.messages), ...this.#quotedIn(request.messages)]) {
      if (this.seqOfMark.get(mark) > request.last) fault(`holds ${mark} from the future`);
      if (this.forbidden.has(mark)) fault(`holds the withdrawn ${mark}`);
    }
    for (const mark of marks) {
      const seq = this.seqOfMark.get(mark);
      if (marks.indexOf(mark) !== marks.lastIndexOf(mark)) fault(`holds ${mark} twice`);
      if (recalled.some((range) => within(range, seq)) && !this.#mayBePinned(seq))
        fault(`holds ${mark} raw and recalled`);
    }
    if (recalled.some(({ last }, at) => last >= (recalled[at + 1]?.first ?? request.first)))
      fault('recalls out of order');
    if (!this.#hasTools && request.messages.some(holdsTools)) fault('holds tool blocks with no tools');
    try {
      expectValid(request.messages);
    } catch {
      fault('is invalid');
    }
  }

  #quotedIn(value) {
    return (JSON.stringify(value).match(/\{\{\d+\}\}/g) ?? []).map((mark) =>
      mark.replaceAll('{', '<').replaceAll('}', '>'),
    );
  }

  /** A pin grows to whole exchanges, which only tool traffic before and after it can be part of. */
  #mayBePinned(seq) {
    return [...this.#everPinned].some((pinned) => {
      const span = { first: Math.min(pinned, seq), last: Math.max(pinned, seq) };
      const toolsIn = (passes) => [...this.toolSeqs].some(passes);
      return pinned === seq || (toolsIn((each) => each <= span.first) && toolsIn((each) => each >= span.last));
    });
  }

  toolSeqs = new Set();

  #enrol(message, seq) {
    for (const mark of marksIn(message)) this.seqOfMark.set(mark, seq);
    if (holdsTools(message)) this.toolSeqs.add(seq);
    return { ...message, seq };
  }

  #added(messages) {
    return messages.map((message) => this.#enrol(message, ++this.#lastSeq));
  }

  #at(place) {
    return Math.floor((place / 1_000) * this.live.length);
  }

  #forbid(messages) {
    for (const mark of marksIn(messages)) this.forbidden.add(mark);
  }

  async append({ beats }) {
    const messages = this.#say(beats);
    const added = this.#added(messages);
    this.live.push(...added);
    expect(await this.session.append(messages)).toEqual(added.map(({ seq }) => seq));
  }

  async edit({ place, beat }) {
    const old = this.live[this.#at(place)];
    if (!old || old.isTransition) return;
    const [message] = this.#say([beat]);
    this.live[this.#at(place)] = this.#enrol(message, old.seq);
    await this.session.edit(old.seq, message);
  }

  async remove({ place, count, purge }) {
    const removed = this.live.splice(this.#at(place), count);
    await this.session.remove(
      removed.map(({ seq }) => seq),
      { purge },
    );
    if (purge) this.#forbid(removed);
  }

  async sync({ undone, beats }) {
    const hosts = this.live.filter(({ isTransition }) => !isTransition);
    const [kept, gone] = [
      hosts.slice(0, Math.max(0, hosts.length - undone)),
      hosts.slice(Math.max(0, hosts.length - undone)),
    ];
    // Opening system messages would become system text, and blank ones all look alike.
    if (hosts[0]?.role === 'system') return;
    const messages = this.#say(beats.filter(({ is }) => is !== 'blank'));
    this.live = [...this.live.filter(({ seq }) => seq < (gone[0]?.seq ?? Infinity)), ...this.#added(messages)];
    await this.session.sync([...kept, ...messages]);
    this.#forbid(gone);
    this.holds = this.holds.filter(({ seq }) => seq < (gone[0]?.seq ?? Infinity));
  }

  async pin({ place, count }) {
    const pinned = this.live.slice(this.#at(place), this.#at(place) + count + 1).map(({ seq }) => seq);
    if (pinned.length === 0) return;
    for (let seq = pinned[0]; seq <= pinned.at(-1); seq++)
      for (const set of [this.pins, this.#everPinned]) set.add(seq);
    await this.session.pin({ first: pinned[0], last: pinned.at(-1) });
  }

  async unpin({ place }) {
    const last = this.live[this.#at(place)]?.seq;
    if (!last) return;
    await this.session.unpin({ first: 1, last });
    for (const seq of this.pins) if (seq <= last) this.pins.delete(seq);
  }

  async hold({ place }) {
    const seq = this.live[this.#at(place)]?.seq;
    if (!seq) return;
    await this.session.hold(seq);
    this.holds.push({ seq, from: this.published.length });
  }

  async release() {
    this.holds = [];
    await this.session.release();
  }

  async resetHead({ written }) {
    const seq = await this.session.resetHead(written && this.#mood !== 'flaky' ? undefined : 'A new topic.');
    expect(seq).toBe(++this.#lastSeq);
    this.live.push({ role: 'user', content: 'A transition.', synthetic: true, seq, isTransition: true });
  }

  async recompact({ place }) {
    if (this.live.length > 0) await this.session.recompact(this.live[this.#at(place)].seq);
  }

  async fork({ place }) {
    const at = this.live[this.#at(place)]?.seq;
    if (!at) return;
    const parent = this.id;
    this.session = await this.session.fork(`${parent}+`, { at });
    await this.historian.deleteSession(parent);
    this.id = `${parent}+`;
    this.#forbid(this.live.filter(({ seq }) => seq > at));
    this.live = this.live.filter(({ seq }) => seq <= at);
    this.pins = new Set([...this.pins].filter((seq) => seq <= at));
    this.holds = this.holds.filter(({ seq }) => seq <= at);
    this.#lastSeq = at;
    this.#last = undefined;
  }

  async setTools({ some }) {
    this.#hasTools ||= some;
    await this.session.setTools(some ? [{ name: 'run' }] : []);
  }

  configure({ options }) {
    return this.session.configure(options);
  }

  mood({ mood }) {
    this.#mood = mood;
  }

  async restart() {
    await this.historian.close();
    await this.start();
  }

  async wrapup({ keep }) {
    const { remaining, stall } = await this.session.wrapup({ keep });
    expect(remaining.runnable === 0 || stall !== null).toBe(true);
  }

  /** Counts the queue, lets the runner go, and compares. */
  async drain() {
    const { session } = this;
    this.#mood = 'well';
    await session.configure({ auto: false });
    await session.settled();
    const counted = await session.queuedWork();
    const { projected } = await session.status();
    const before = this.published.length;
    const known = new Set((await session.summaries()).flatMap(({ id, outdated }) => (outdated ? [] : id)));
    await session.configure({ auto: true });
    await session.settled();
    const done = this.published.slice(before);
    expect(done.length > 0).toBe(counted.runnable > 0);
    expect(done.filter(({ id }) => known.has(id))).toEqual([]);
    expect((await session.queuedWork()).runnable).toBe(0);
    // Merges can join or split as their neighbours arrive, and pressure adds work, so only calm chunks count exactly.
    const isExact = projected < 45 && done.every(({ kind }) => kind === 'chunk');
    if (isExact) expect(done).toHaveLength(counted.runnable);
  }

  async compile({ flush }) {
    const { contextLimit } = (await this.session.status()).options;
    const request = await this.session.compile({ flush }).catch((error) => error);
    if (request instanceof Error) {
      expect(request).toMatchObject({ code: 'over-budget' });
      expect(request.parts.pins + request.parts.head).toBeGreaterThan(contextLimit / 2);
      return;
    }
    expect(request.tokens).toBeLessThanOrEqual(contextLimit);
    expectValid(request.messages);
    expectNothingLost(request, this.live, (seq) => this.#mayBePinned(seq));
    const shown = new Set(marksIn(request.messages));
    expect([...shown, ...this.#quotedIn(request.messages)].filter((mark) => this.forbidden.has(mark))).toEqual([]);
    expect(marksIn(this.live.filter(({ seq }) => this.pins.has(seq))).filter((mark) => !shown.has(mark))).toEqual([]);
    if (this.#last && !request.swapped) expectExtends(request, this.#last);
    this.#last = request;
  }

  /** What must hold after every step. */
  async check() {
    const [stored, summaries] = await Promise.all([this.session.messages(), this.session.summaries()]);
    expect(this.faults).toEqual([]);
    expect(stored.map(({ seq }) => seq)).toEqual(this.live.map(({ seq }) => seq));
    expect(marksIn(stored)).toEqual(marksIn(this.live));
    expect(this.#quotedIn([summaries, stored]).filter((mark) => this.forbidden.has(mark))).toEqual([]);
    for (const { seq, from } of this.holds)
      expect(this.published.slice(from).filter(({ last }) => last >= seq)).toEqual([]);
    for (const summary of summaries) {
      const covered = this.live.filter(({ seq }) => within(summary, seq));
      expect(covered.length).toBeGreaterThan(0);
      expect(summary.shownThrough).toBeLessThanOrEqual(summary.last);
      const children = summaries.filter((other) => other.level === 1 && within(summary, other.first));
      expect(covered.filter(({ seq }) => children.filter((child) => within(child, seq)).length !== 1)).toEqual([]);
      if (summary.outdated || summary.model === 'copy') continue;
      const current = marksIn(covered);
      expect(this.#quotedIn(summary.text).filter((mark) => !current.includes(mark))).toEqual([]);
    }
  }
}
