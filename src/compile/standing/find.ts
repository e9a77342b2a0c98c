import { ArcPairer, placeOf } from '../../session-index/pairing.js';
import { declaringBlocks } from '../../providers/declared-tools.js';
import { keyOf } from '../../session-index/digest.js';
import { isInjectedText, isSkillText } from '../../agents/injected.js';
import type { Layout, Part, Standing, StandingCall } from '../../model/layout.js';
import { blocksOf, type StoredMessage, textOf } from '../../model/message.js';
import { Flag } from '../../model/row.js';
import type { SessionView } from '../../session-index/session-view.js';
import type { Texts } from '../../model/texts.js';
import { tailStart } from '../../plan/boundary.js';
import { paced, type Pause, type Steps } from '../../pacing/pause.js';
import { spelling } from '../../json/spelling.js';
import { reading } from '../reading.js';
import { DECLARED, type Rule, rulesOf, SKILL } from './rules.js';

/** A swap searches this much history at most. Older calls were found by earlier swaps. */
const READ = { windows: 8, leastTokens: 1_000_000 };

/** More could never be shown, since each takes a call and a result. */
const TOKENS_OF_WINDOW_A_CALL = 200;

/** Brings the last swap's standing calls up to date. None of them is shown yet. */
export async function findStanding(
  session: SessionView,
  layout: Layout,
  texts: Texts,
  pause: Pause,
): Promise<Standing> {
  const { index, state } = session;
  const { contextLimit, keepTools } = state.options;
  const { standing } = state.layout;
  const rules = JSON.stringify(keepTools);
  const ruleOf = rulesOf(keepTools);
  const unsearched = index.exchangeStart(rules === standing.rules ? standing.through + 1 : 1);
  const first = Math.max(unsearched, tailStart(index, Math.max(READ.windows * contextLimit, READ.leastTokens)));
  const finder = new Finder(ruleOf, (seq) => index.has(seq, Flag.transition));
  await paced(
    reading(texts, { first, last: index.lastSeq }, (message) => finder.read(message)),
    pause,
  );

  const stillStands = ({ tool, parts }: StandingCall): boolean =>
    parts[0]!.seq < first && ruleOf(tool) !== undefined && parts.every(({ seq }) => index.isLive(seq));
  const byKey = new Map([...standing.calls.filter(stillStands), ...finder.found].map((call) => [call.key, call]));
  const topicStart = state.topics.at(-1)!.start;
  const calls = [...byKey.values()]
    .filter(({ tool, parts }) => ruleOf(tool) === 'latest' || parts[0]!.seq >= topicStart)
    .sort((a, b) => rank(a, ruleOf) - rank(b, ruleOf) || lateness(b) - lateness(a))
    .slice(0, Math.ceil(contextLimit / TOKENS_OF_WINDOW_A_CALL));
  // The tail is searched again by the next swap, since a call there may yet get its result or its text.
  const through = Math.max(0, Math.min(layout.maskedBefore, tailStart(index, 0)) - 1);
  return { calls, through, rules, shown: [], tokens: 0 };
}

/** Declared tools come first. A plan that is written whole comes before all calls that add up. */
const rank = ({ tool }: StandingCall, ruleOf: (tool: string) => Rule | undefined): number =>
  tool === DECLARED ? -1 : Number(ruleOf(tool) === 'all');

/** Where room is short, the oldest declarations stay, since a later one may name a tool that they define. */
const lateness = ({ tool, parts }: StandingCall): number => (tool === DECLARED ? -1 : 1) * parts[0]!.seq;

const partAt = ({ seq, block }: Part): Part => ({ seq, block });

class Finder {
  readonly found: StandingCall[] = [];
  readonly #ruleOf: (tool: string) => Rule | undefined;
  readonly #isTransition: (seq: number) => boolean;
  readonly #pairer = new ArcPairer();
  readonly #unanswered = new Map<string, Omit<StandingCall, 'parts'>>();
  /** The calls of the newest exchange that a following turn may bring a text for. */
  #awaitingText: StandingCall[] = [];

  constructor(ruleOf: (tool: string) => Rule | undefined, isTransition: (seq: number) => boolean) {
    this.#ruleOf = ruleOf;
    this.#isTransition = isTransition;
  }

  *read(message: StoredMessage): Steps<void> {
    const { seq, role } = message;
    const blocks = blocksOf(message.content);
    if (role === 'assistant' || this.#isTransition(seq)) this.#awaitingText = [];
    if (role !== 'assistant' && this.#ruleOf(DECLARED)) this.#readDeclarations(message);
    for (const [block, call] of blocks.entries()) {
      if (call.type !== 'tool_call') continue;
      const rule = this.#ruleOf(call.name);
      if (!rule) continue;
      const tool = call.name.toLowerCase();
      const key = rule === 'latest' ? tool : keyOf('call', tool + (yield* spelling(call.input)));
      this.#unanswered.set(placeOf({ seq, block }), { tool, key });
      yield;
    }
    for (const { call, result } of this.#pairer.read(seq, message)) {
      const named = this.#unanswered.get(placeOf(call));
      const answer = result.seq === seq ? blocks[result.block] : undefined;
      if (!named || answer?.type !== 'tool_result' || answer.isError) continue;
      const standing = { ...named, parts: [partAt(call), partAt(result)] };
      this.found.push(standing);
      if (this.#ruleOf(named.tool) === 'all') this.#awaitingText.push(standing);
    }
    if (role === 'user' && !this.#isTransition(seq)) this.#readTexts(message);
  }

  /** Anthropic's changes build on each other, so each stays. An item that a host repeats stays once. */
  #readDeclarations(message: StoredMessage): void {
    const { seq, role, content } = message;
    const parts = declaringBlocks(message).map((block) => ({ seq, block }));
    if (parts.length === 0) return;
    const key = keyOf('call', DECLARED + (role === 'system' ? seq : JSON.stringify(content)));
    this.found.push({ tool: DECLARED, key, parts });
  }

  #readTexts({ seq, content, synthetic }: StoredMessage): void {
    const texts: { text: string; block: number }[] = [];
    for (const [block, each] of blocksOf(content).entries())
      if (each.type === 'text') texts.push({ text: each.text, block });
    const skills = texts.filter(({ text }) => isSkillText(text));
    for (const { text, block } of skills) {
      const at = this.#awaitingText.findIndex(({ tool }) => tool.includes(SKILL));
      const [call] = at === -1 ? [] : this.#awaitingText.splice(at, 1);
      if (call) call.parts.push({ seq, block });
      else if (this.#ruleOf(SKILL)) this.found.push({ tool: SKILL, key: keyOf('call', text), parts: [{ seq, block }] });
    }
    if (skills.length > 0 || texts.length === 0) return;
    if (!synthetic) this.#awaitingText = [];
    else if (!isInjectedText(textOf(content))) {
      this.#awaitingText.shift()?.parts.push(...texts.map(({ block }) => ({ seq, block })));
    }
  }
}
