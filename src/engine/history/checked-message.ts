import { isPrompt } from '../../session-index/pairing.js';
import { sum } from '../../basics/arithmetic.js';
import { check } from '../../validation/check.js';
import type { JsonShape } from '../../validation/check-json.js';
import { digestOf } from '../../session-index/digest.js';
import { LIMITS, tooLarge } from '../../validation/limits.js';
import { blocksOf, type Message } from '../../model/message.js';
import { withoutSeq } from '../../model/without-seq.js';
import { checkMessage } from '../../validation/message-schema.js';
import { ARGUMENTS } from '../../validation/option-schemas.js';
import { isSameJson } from '../../json/same.js';
import { type Digest, Flag, type Weight } from '../../model/row.js';
import { findUnconverted, type Unconverted } from '../../validation/unconverted.js';
import { roughCount, weigh } from '../../tokens/weigh.js';
import { isFrozenJson } from '../../json/frozen.js';
import { hasMoreValuesThan } from '../../json/size.js';
import { JsonCopy } from '../../json/lazy-copy.js';
import { paced, type Pause, pauser, wholeTurn } from '../../pacing/pause.js';
import type { Pool } from '../runtime/pool.js';

/** In characters. Less is checked, copied and hashed in a few milliseconds, whatever its shape. */
const MUCH = 100_000;
/** In characters. A larger call only copies its messages, and spells them in its turn. */
const BULK = 1_000_000;
const HASH_IN_WORKER = { characters: 2_000_000, values: 10_000 };

/** A host's message, checked and copied at the call, so that the host may go on to change its own. */
export class CheckedMessage {
  readonly field: string;
  readonly characters: number;
  /** It carries the host's count. */
  readonly isCounted: boolean;
  readonly id: string | undefined;
  readonly role: Message['role'];
  readonly unconverted: Unconverted | undefined;
  /** Set by `weighAll`. */
  weight: Weight | undefined;
  readonly #copy: JsonCopy<Message>;
  #said: Message | undefined;
  #digest: Digest | undefined;
  /** The host's own message, if that cannot change. */
  #frozen: unknown;

  /** `checked` is the shape that a check found, or true for what needs none. `inCall` counts its call's characters. */
  constructor(value: unknown, field: string, checked: JsonShape | true = checkMessage(value, field), inCall = 0) {
    const spellsLater = checked !== true && checked.isQuickToCopy && Math.max(inCall, checked.characters) >= BULK;
    const message = withoutSeq(value as Message);
    this.field = field;
    if (isFrozenJson(value)) this.#frozen = value;
    this.#copy = new JsonCopy(message, spellsLater);
    this.characters = spellsLater ? checked.characters : this.json.length;
    this.isCounted = message.tokens !== undefined;
    this.id = message.id;
    this.role = message.role;
    this.unconverted = findUnconverted(message);
    const { role, content, id, synthetic, tokens } = message;
    // Plain text, which most messages are, is whole in these and need not be parsed back.
    if (typeof content === 'string') this.#said = { role, content, id, synthetic, tokens };
  }

  get isHashed(): boolean {
    return this.#digest !== undefined;
  }

  get digest(): Digest {
    return (this.#digest ??= digestOf(this.said));
  }

  /** Works out the digest, in a worker if that would take long and one starts. */
  async hash(pool: Pool, pause: Pause, isKept: boolean): Promise<Digest> {
    await paced<unknown>(this.#said && !isKept ? this.#copy.spelling() : this.#copy.parsing(), pause);
    const { characters, values } = HASH_IN_WORKER;
    if (this.#said || (this.characters <= characters && !hasMoreValuesThan(this.message, values))) return this.digest;
    return (this.#digest = await pool.run<Digest>('digestBody', this.json).catch(() => this.digest));
  }

  weighByOwnCount(): void {
    this.weight ??= weigh(this.said, roughCount);
  }

  get json(): string {
    return this.#copy.json;
  }

  get message(): Message {
    return this.#copy.value;
  }

  /** Whether `value` would arrive just as this did. */
  isCopyOf(value: unknown): boolean {
    if (typeof value !== 'object' || value === null) return false;
    if (value === this.#frozen) return true;
    if (!isSameJson(this.message, withoutSeq(value as Message))) return false;
    this.#frozen = isFrozenJson(value) ? value : undefined;
    return true;
  }

  /** How many times it holds its text, once it has shrunk. */
  get copies(): number {
    return this.#frozen ? 2 : 1;
  }

  /** Keeps only one copy of the text. */
  shrink(): void {
    this.#said = undefined;
    this.#copy.shrink();
  }

  /** At least what weighing and pairing read of the message. */
  get said(): Message {
    return this.#said ?? this.message;
  }

  get flags(): number {
    const holdsTools = blocksOf(this.said.content).some(({ type }) => type === 'tool_call' || type === 'tool_result');
    return Flag.current | (isPrompt(this.said) ? Flag.prompt : 0) | (holdsTools ? Flag.tool : 0);
  }
}

/** A message that is as it was in the same place of `earlier` is not checked, copied or hashed again. */
export function checkBatch(
  messages: unknown,
  field = 'messages',
  earlier: readonly CheckedMessage[] = [],
): CheckedMessage[] {
  const list = check(ARGUMENTS.list, messages, field);
  if (list.length > LIMITS.batchMessages) throw tooLarge(field, LIMITS.batchMessages, 'messages');
  const known = earlier.map((checked, at) => (checked.isCopyOf(list[at]) ? checked : undefined));
  const shapes: JsonShape[] = [];
  // All are checked before any is copied, so a refusal costs little.
  for (let at = 0, characters = 0; at < list.length; at++) {
    characters += (known[at] ?? (shapes[at] = checkMessage(list[at], `${field}[${at}]`))).characters;
    if (characters > LIMITS.batchCharacters) throw tooLarge(field, LIMITS.batchCharacters, 'characters');
  }
  const fresh = shapes.reduce((total, { characters }) => total + characters, 0);
  return list.map((message, at) => known[at] ?? new CheckedMessage(message, `${field}[${at}]`, shapes[at], fresh));
}

export function charactersOf(batch: readonly CheckedMessage[]): number {
  return sum(batch, ({ characters }) => characters);
}

export function isLight(batch: readonly CheckedMessage[]): boolean {
  return batch.every(({ isCounted }) => isCounted) && charactersOf(batch) < MUCH;
}

/** Its messages may be unspelled until `hashAll` has run. */
export function isBulk(batch: readonly CheckedMessage[]): boolean {
  return charactersOf(batch) >= BULK;
}

/** Hashing is left out of the call itself, which cannot pause. So is parsing a batch that `isKept` for the next call. */
export async function hashAll(batch: readonly CheckedMessage[], pool: Pool, { isKept = false } = {}): Promise<void> {
  const unhashed = batch.filter(({ isHashed }) => !isHashed);
  if (charactersOf(unhashed) < MUCH && !isBulk(batch)) return;
  await wholeTurn();
  const pause = pauser();
  for (const checked of unhashed) {
    await checked.hash(pool, pause, isKept);
    await pause();
  }
}

/** Counts each message once. Those that carry the host's count need no tokenizer. */
export async function weighAll(batch: readonly CheckedMessage[], pool: Pool): Promise<void> {
  const [uncounted, pause] = [[] as CheckedMessage[], pauser()];
  for (const checked of batch) {
    if (checked.weight) continue;
    if (checked.isCounted) checked.weighByOwnCount();
    else uncounted.push(checked);
    const paused = pause();
    if (paused) await paused;
  }
  if (uncounted.length === 0) return;
  const weights = await pool.weigh(uncounted.map(({ json }) => json));
  for (const [at, checked] of uncounted.entries()) checked.weight = weights[at];
}
