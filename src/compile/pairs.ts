import { type ArcEnd, NO_OPEN_ARCS } from '../model/arcs.js';
import { ArcPairer, placeOf } from '../session-index/pairing.js';
import { objectOf, renamedCall } from '../providers/call-ids.js';
import type { Source } from '../model/interface.js';
import { type Block, blocksOf, type Message, type ToolCallBlock, type ToolResultBlock } from '../model/message.js';
import { Flag } from '../model/row.js';
import type { SessionIndex } from '../session-index/session-index.js';
import { atOnce, type Steps } from '../pacing/pause.js';
import { NO_RESULT_NOTE, OPENING_NOTE, STRAY_RESULT_NOTE } from './notes.js';
import { keeping, withBlocks } from './views.js';

export interface Entry {
  message: Message;
  source: Source;
}

export interface Repaired {
  entries: readonly Entry[];
  /** How many notes were added. */
  notes: number;
}

/** Repaired exchanges, with what the repair of later ones depends on. */
export interface Repairs extends Repaired {
  usedIds: ReadonlySet<string>;
  endsInLoneReasoning: boolean;
}

export const NO_REPAIRS: Repairs = { entries: [], notes: 0, usedIds: new Set(), endsInLoneReasoning: false };

const BLOCKS_A_STEP = 1_000;

/** What every provider takes as a call id. */
export const PORTABLE_ID = /^[\w-]{1,40}$/;

/** Makes a list of messages valid: every call is answered right after its message, under an id of its own, and nothing is blank. */
export function repairPairs(entries: readonly Entry[]): Repaired {
  return atOnce(repairingPairs(entries));
}

export function* repairingPairs(entries: readonly Entry[]): Steps<Repaired> {
  return withOpening(yield* repairing(NO_REPAIRS, entries));
}

/** Providers refuse a conversation that the assistant opens. */
export function withOpening({ entries, notes }: Repaired): Repaired {
  const opening = entries.findIndex(({ message }) => message.role !== 'system');
  if (entries[opening]?.message.role !== 'assistant') return { entries, notes };
  const message: Message = { role: 'user', content: OPENING_NOTE, synthetic: true };
  return { entries: entries.toSpliced(opening, 0, { message, source: { kind: 'repair' } }), notes: notes + 1 };
}

/**
 * Adds `entries` to a copy of `before`. No exchange may lie partly in each. With `index`, pairs and ids follow the whole
 * history, so they are the same in every request.
 */
export function* repairing(before: Repairs, entries: readonly Entry[], index?: SessionIndex): Steps<Repairs> {
  const repairer = new Repairer(before, index);
  yield* repairer.pair(entries);
  for (const entry of entries) yield* repairer.add(entry);
  return repairer.finish();
}

class Repairer {
  readonly #index: SessionIndex | undefined;
  readonly #bySeq = new Map<number, Entry>();
  readonly #resultOf = new Map<string, ArcEnd>();
  readonly #callOf = new Map<string, ArcEnd>();
  readonly #idOf = new Map<string, string>();
  readonly #usedIds: Set<string>;
  /** Messages that were sent whole, right after their calls. */
  readonly #done = new Set<number>();
  readonly #entries: Entry[];
  #notes: number;
  #followsLoneReasoning: boolean;

  constructor(before: Repairs, index?: SessionIndex) {
    this.#entries = [...before.entries];
    this.#notes = before.notes;
    this.#usedIds = new Set(before.usedIds);
    this.#followsLoneReasoning = before.endsInLoneReasoning;
    this.#index = index;
  }

  *pair(entries: readonly Entry[]): Steps<void> {
    const index = this.#index;
    const exchangeOf = (seq: number): number => (index && seq <= index.lastSeq ? index.exchangeStart(seq) : Infinity);
    const pairer = new ArcPairer(NO_OPEN_ARCS, (call, result) => exchangeOf(call) === exchangeOf(result));
    for (const entry of entries) {
      if (!('seq' in entry.source)) continue;
      this.#bySeq.set(entry.source.seq, entry);
      for (const { call, result } of pairer.read(entry.source.seq, entry.message)) {
        const displaced = this.#resultOf.get(placeOf(call));
        if (displaced) this.#callOf.delete(placeOf(displaced));
        this.#resultOf.set(placeOf(call), result);
        this.#callOf.set(placeOf(result), call);
      }
      yield;
    }
  }

  *add(entry: Entry): Steps<void> {
    const { message, source } = entry;
    if (!('seq' in source)) return void this.#entries.push(entry);
    const { seq } = source;
    if (this.#done.has(seq)) return;
    const calls: string[] = [];
    const blocks: Block[] = [];
    for (const [at, block] of blocksOf(message.content).entries()) {
      if (at > 0 && at % BLOCKS_A_STEP === 0) yield;
      if (block.type === 'tool_result') {
        for (const left of this.#resultInPlace(block, placeOf({ seq, block: at }), message)) blocks.push(left);
      } else if (block.type === 'tool_call') {
        calls.push(placeOf({ seq, block: at }));
        blocks.push(renamedCall(block, this.#nameCall(block, seq, at)));
      } else {
        blocks.push(block);
      }
    }
    this.#push(asUserIfText(rebuilt(message, blocks)), source);
    yield;
    if (calls.length > 0) yield* this.#answer(seq, calls);
  }

  finish(): Repairs {
    return {
      entries: this.#entries,
      notes: this.#notes,
      usedIds: this.#usedIds,
      endsInLoneReasoning: this.#followsLoneReasoning,
    };
  }

  /** A paired result moves to its call, unless the provider's own tool gave it. A stray one becomes text. */
  #resultInPlace(block: ToolResultBlock, place: string, { role }: Message): Block[] {
    if (this.#callOf.has(place)) return role === 'assistant' ? [this.#renamed(block, place)] : [];
    this.#notes++;
    const content = blocksOf(block.content).filter(
      ({ type }) => type === 'text' || (type === 'media' && role !== 'assistant'),
    );
    return [{ type: 'text', text: STRAY_RESULT_NOTE }, ...content];
  }

  *#answer(callSeq: number, calls: readonly string[]): Steps<void> {
    const results = calls.flatMap((place) => this.#resultOf.get(place) ?? []);
    const unanswered = calls.filter((place) => !this.#resultOf.has(place));
    const bySeq = new Map<number, Set<number>>();
    for (const { seq, block } of results.toSorted((a, b) => a.seq - b.seq)) {
      bySeq.set(seq, (bySeq.get(seq) ?? new Set<number>()).add(block));
    }
    for (const [seq, places] of bySeq) {
      const { message, source } = this.#bySeq.get(seq)!;
      if (message.role === 'assistant') continue;
      const all = blocksOf(message.content);
      const answers = all.flatMap((block, at) =>
        block.type === 'tool_result' && places.has(at) ? [this.#renamed(block, placeOf({ seq, block: at }))] : [],
      );
      const rest = all.slice(answers.length);
      const staysWhole =
        rest.length === 0 ||
        (message.role === 'user' &&
          seq === callSeq + 1 &&
          answers.length === calls.length &&
          rest.every(({ type }) => type !== 'tool_result'));
      if (staysWhole) this.#done.add(seq);
      const { id: _, ...part } = message;
      this.#push(
        staysWhole ? rebuilt(message, [...answers, ...rest]) : withBlocks({ ...part, role: 'tool' }, answers),
        source,
      );
      yield;
    }
    for (const place of unanswered) {
      const result: Block = {
        type: 'tool_result',
        callId: this.#idOf.get(place)!,
        content: NO_RESULT_NOTE,
        isError: true,
      };
      this.#entries.push(this.#note({ role: 'tool', content: [result] }));
    }
  }

  /** A new id depends on the call's seq alone, so it is the same in every request. */
  #nameCall({ id }: ToolCallBlock, seq: number, at: number): string {
    const stem = id.replace(/[^\w-]/g, '_').slice(0, 20);
    let name = PORTABLE_ID.test(id) && !this.#index?.has(seq, Flag.reusedCallId) ? id : `${stem}_${seq}_${at}`;
    for (let clash = 0; this.#usedIds.has(name); clash++) name = `${stem}_${seq}_${at}_${clash}`;
    this.#usedIds.add(name);
    this.#idOf.set(placeOf({ seq, block: at }), name);
    return name;
  }

  #renamed(block: ToolResultBlock, place: string): ToolResultBlock {
    const callId = this.#idOf.get(placeOf(this.#callOf.get(place)!))!;
    return callId === block.callId ? block : { ...block, callId };
  }

  /** Providers refuse blank text, and a turn that holds reasoning alone. */
  #push(message: Message, source: Source): void {
    const said = keeping(
      withoutBlankOutput(message),
      (block) => !isBlank(block) && (block.type !== 'reasoning' || message.role === 'assistant'),
    );
    const isSent = blocksOf(said.content).some(({ type }) => type !== 'reasoning');
    const isModel = message.role === 'assistant';
    if (isSent)
      this.#entries.push({ message: isModel && this.#followsLoneReasoning ? asContinuation(said) : said, source });
    this.#followsLoneReasoning = isModel && !isSent;
  }

  #note(message: Message): Entry {
    this.#notes++;
    return { message, source: { kind: 'repair' } };
  }
}

/** Returns the message itself where the blocks are its own. */
function rebuilt(message: Message, blocks: Block[]): Message {
  const { content } = message;
  const isSame =
    typeof content === 'string' ||
    (content.length === blocks.length && content.every((block, at) => block === blocks[at]));
  return isSame ? message : withBlocks(message, blocks);
}

/** What is left of a tool message answers no call. Only a format's own blocks, such as approvals, keep the role. */
function asUserIfText(message: Message): Message {
  const isText = message.role === 'tool' && blocksOf(message.content).some(({ type }) => type !== 'opaque');
  return isText ? { ...message, role: 'user', synthetic: true } : message;
}

/** The message's blocks without the blank text that a repair leaves out. */
export function saidBlocks(message: Message): Block[] {
  return blocksOf(withoutBlankOutput(message).content).filter((block) => !isBlank(block));
}

/** Whether the model's turn began in the message before, which a repair left out for holding reasoning alone. */
export function isContinuation({ native }: Message): boolean {
  return objectOf(objectOf(native).historian).continues === true;
}

/** Only the Responses API ties an item to the reasoning before it. */
function asContinuation(message: Message): Message {
  const native = objectOf(message.native);
  if (!('openai-responses' in native)) return message;
  return { ...message, native: { ...native, historian: { ...objectOf(native.historian), continues: true } } };
}

export function isBlank(block: Block): boolean {
  return block.type === 'text' && !/\S/.test(block.text);
}

function withoutBlankOutput(message: Message): Message {
  const blocks = blocksOf(message.content).map((block) => {
    if (block.type !== 'tool_result' || typeof block.content === 'string' || !block.content.some(isBlank)) return block;
    return { ...block, content: block.content.filter((inner) => !isBlank(inner)) };
  });
  return rebuilt(message, blocks);
}
