import type { Layout, Ledger, Tally } from '../model/layout.js';
import { blocksOf, type Message, type Tool } from '../model/message.js';
import { intersect, type Range } from '../model/range.js';
import { escapeTags } from '../wording/quote.js';
import type { SessionView } from '../session-index/session-view.js';
import type { Texts } from '../model/texts.js';
import { touchedFiles } from '../agents/touched-files.js';
import { MESSAGE_FRAME_TOKENS } from '../tokens/weigh.js';
import { tailStart } from '../plan/boundary.js';
import { WRAPPER_TOKENS } from '../plan/budgets.js';
import { paced, type Steps } from '../pacing/pause.js';
import type { Improviser, Pause } from './improviser.js';
import { reading } from './reading.js';
import { adviceText } from './notes.js';
import { namesIn, pathsIn, wordsOf } from './names.js';

/** The ledger's share of the window, and the most that it takes of what it stands for. */
const WINDOW_SHARE = 0.04;
const FOLDED_SHARE = 0.15;
const FILES_SHARE = 0.2;

/** A swap reads this many windows of history at most. The rest was tallied by earlier swaps. */
const READ_WINDOWS = 4;

/** A mention counts half as much after this many windows. */
const HALF_LIFE_WINDOWS = 2;

/** A name that the agent typed into a call is likelier to be typed again than one that it only read. */
const WEIGHT = { tool_call: 4, text: 2, tool_result: 1 };

/** A path takes the room of several names. */
const PATH_WEIGHT = 0.35;

/** The tally remembers this many names for each token that the ledger may take. */
const REMEMBERED_A_TOKEN = 1;

export interface LedgerRoom {
  /** The request's whole budget, and how much of it is free. */
  budget: number;
  free: number;
  /** The request without a ledger. What it shows need not be listed. */
  shown: readonly Message[];
}

type Scores = Record<keyof Omit<Tally, 'through'>, Map<string, number>>;

/** The files that folded history changed and read, and the names that it used most. It takes no model. */
export async function buildLedger(
  session: SessionView,
  layout: Layout,
  room: LedgerRoom,
  texts: Texts,
  { count, pause }: Improviser,
): Promise<Ledger> {
  const { index, state } = session;
  const most = Math.floor(WINDOW_SHARE * room.budget);
  const through = Math.max(layout.covers.at(-1)?.last ?? 0, layout.maskedBefore - 1, state.layout.ledger.tally.through);
  const tally = await tallied(session, through, texts, REMEMBERED_A_TOKEN * most, pause);
  const advice = adviceFor(state.tools?.list ?? [], session.id);
  const adviceTokens = advice === undefined ? 0 : count(advice) + MESSAGE_FRAME_TOKENS;
  let left =
    Math.min(most, room.free - adviceTokens, FOLDED_SHARE * index.tokens({ first: 1, last: through })) - WRAPPER_TOKENS;
  const line = (
    label: string,
    scores: Tally['names'],
    allowance: number,
    isWanted: (name: string) => boolean,
  ): string => {
    const taken: string[] = [];
    let spent = count(label) + 2;
    for (const [name] of scores) {
      if (!isWanted(name)) continue;
      const cost = count(` ${escapeTags(name)}`);
      if (spent + cost > allowance) break;
      spent += cost;
      taken.push(name);
    }
    left -= taken.length > 0 ? spent : 0;
    return taken.length > 0 ? `${label} ${taken.join(' ')}` : '';
  };

  const changedPaths = new Set(tally.changed.map(([path]) => path));
  const changed = line('Files that calls set out to change:', tally.changed, FILES_SHARE * left, () => true);
  const read = line('Files read:', tally.read, (FILES_SHARE / 2) * left, (path) => !changedPaths.has(path));
  const known = new Set<string>();
  for (const block of [changed, read, ...room.shown.map(({ content }) => content)].flatMap(blocksOf)) {
    const text = wordsOf(block);
    for (const name of [...namesIn(text), ...pathsIn(text)]) known.add(name);
    await pause();
  }
  const names = line('Names, the most used first:', tally.names, left, (name) => !known.has(name));
  const text = [changed, read, names].filter(Boolean).join('\n');
  const tokens = adviceTokens + (text === '' ? 0 : count(escapeTags(text)) + WRAPPER_TOKENS);
  return { text, ...(advice !== undefined && { advice }), tokens, tally };
}

/** A host may put a prefix before a tool's name, as MCP clients do. */
function adviceFor(tools: readonly Tool[], id: string | undefined): string | undefined {
  const [search, expand] = ['history_search', 'history_expand'].map((ours) =>
    tools.find(({ name }) => name.endsWith(ours)),
  );
  const { properties } = Object(expand?.inputSchema) as { properties?: unknown };
  const spansSessions = 'session' in Object(properties);
  return search && adviceText(search.name, expand?.name, spansSessions ? id : undefined);
}

/** Brings the last swap's tally up to `through`. */
async function tallied(
  { index, state }: SessionView,
  through: number,
  texts: Texts,
  remembered: number,
  pause: Pause,
): Promise<Tally> {
  const { contextLimit } = state.options;
  const before = state.layout.ledger.tally;
  const fading = (seq: number): number =>
    0.5 ** (index.tokens({ first: seq + 1, last: through }) / (HALF_LIFE_WINDOWS * contextLimit));
  const faded = (scores: Tally['names']): Map<string, number> =>
    new Map(scores.map(([name, score]) => [name, score * fading(before.through)]));
  const scores: Scores = { changed: faded(before.changed), read: faded(before.read), names: faded(before.names) };
  const reach = READ_WINDOWS * contextLimit + index.tokens({ first: through + 1, last: index.lastSeq });
  const range = { first: Math.max(before.through + 1, tailStart(index, reach)), last: through };
  await paced(
    reading(texts, range, (message) => tallying(scores, message, fading(message.seq))),
    pause,
  );
  const best = (kind: keyof Scores, most: number): Tally['names'] =>
    [...scores[kind]]
      .sort((a, b) => b[1] - a[1])
      .slice(0, most)
      // A name is a slice of its message, and would keep all of that in memory.
      .map(([name, score]) => [structuredClone(name), Number(score.toPrecision(3))]);
  return {
    through,
    changed: best('changed', remembered / 20),
    read: best('read', remembered / 20),
    names: best('names', remembered),
  };
}

function* tallying(scores: Scores, message: Message, fading: number): Steps<void> {
  const add = (kind: keyof Scores, name: string, weight: number): void => {
    scores[kind].set(name, (scores[kind].get(name) ?? 0) + weight * fading);
  };
  for (const block of blocksOf(message.content)) {
    if (block.type !== 'text' && block.type !== 'tool_call' && block.type !== 'tool_result') continue;
    const words = wordsOf(block);
    yield;
    for (const name of namesIn(words)) add('names', name, WEIGHT[block.type]);
    for (const path of pathsIn(words)) add('names', path, PATH_WEIGHT * WEIGHT[block.type]);
    if (block.type !== 'tool_call') continue;
    yield;
    for (const { path, changed } of touchedFiles(block.name, block.input)) add(changed ? 'changed' : 'read', path, 1);
  }
}

/** The tally without what the messages of these ranges added to it, and whether the ledger lists any of that. */
export async function withoutNamesOf(
  { text, tally }: Ledger,
  ranges: readonly Range[],
  texts: Texts,
  pause: Pause,
): Promise<{ tally: Tally; isListed: boolean }> {
  const scores: Scores = { changed: new Map(), read: new Map(), names: new Map() };
  for (const range of intersect(ranges, [{ first: 1, last: tally.through }]))
    await paced(
      reading(texts, range, (message) => tallying(scores, message, 1)),
      pause,
    );
  const others = (kind: keyof Scores): Tally['names'] => tally[kind].filter(([name]) => !scores[kind].has(name));
  const left = { through: tally.through, changed: others('changed'), read: others('read'), names: others('names') };
  for (const names of Object.values(scores)) {
    for (const name of names.keys()) {
      if (text.includes(name)) return { tally: left, isListed: true };
      await pause();
    }
  }
  return { tally: left, isListed: false };
}
