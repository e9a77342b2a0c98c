import type { Steps } from '../pacing/pause.js';
import { type Cues, pendingSubject } from './cues.js';
import { BULLET } from './pasted.js';
import { Queue } from './queue.js';
import { changesValue, isBareValue, isName, MOST_VERSIONS, type Statement, Statements } from './statements.js';
import type { Term } from './vocabulary.js';

/** A sentence that may be kept. */
export interface Candidate {
  text: string;
  /** What it costs to keep. */
  tokens: number;
  /** Its message, and where it starts there. */
  seq: number;
  start: number;
  /** The length of its whole message. */
  turnCharacters: number;
  isPasted: boolean;
  /** Said by the assistant, whose orders are only advice. */
  isReply?: boolean;
  /** Multiplies its worth, for what only the caller knows. The default is 1. */
  weight?: number;
}

interface Entry<Item> {
  item: Item;
  statement: Statement;
  /** What its form says of its worth, whatever else is kept. */
  form: number;
  /** The sentence before it, where it means little without that. */
  leansOn: Entry<Item> | undefined;
  /** What opens its list. Without "Not these:", an item says the opposite. */
  leadIn: Entry<Item> | undefined;
}

/** Added to each cost, so that a scrap of one rare word does not beat a whole fact. */
const FIXED_TOKENS = 8;
const SHORT_TURN = 160;
const NAME_WEIGHT = 2.2;
/** What is left of a term's worth once a kept sentence has it. */
const REPEAT_WORTH = 0.15;
/** What each kind of sentence is worth even in the plainest words. */
const PLAIN_WORTH = { rule: 2, instruction: 2, fact: 1.5 };
const RECENCY = 0.1;
const SCORED_A_STEP = 256;
/** It ends in a colon, or has the first item after one. */
const LEADS_IN = /[:：](?:$| (?:1[.)]|[-*•]) )/;
const QUESTION = /[?？؟]\W{0,3}$/;
const EXCLAMATION = /[!！]\W{0,3}$/;

/** Orders sentences by what each adds to those before it. Whatever start of that order is kept stands by itself. */
export class Ranking<Item extends Candidate> {
  readonly #statements = new Statements();
  readonly #entries: Entry<Item>[] = [];
  /** The last sentence to lead into a list, while that list lasts. */
  #leadIn: Entry<Item> | undefined;

  /** Takes them in the order said. */
  add(item: Item): void {
    const statement = this.#statements.read(item);
    if (item.isReply) statement.cues = { ...statement.cues, isRule: false, instructs: false, describesSpeaker: false };
    const before = this.#entries.at(-1);
    const isNext = before && follows(item, before.item);
    const leadIn = this.#leadIn?.item.seq === item.seq && BULLET.test(item.text) ? this.#leadIn : undefined;
    const leansOn = isNext && !leadIn && isFragment(statement) ? before : undefined;
    const entry = { item, statement, form: formOf(item, statement), leansOn, leadIn };
    this.#entries.push(entry);
    this.#leadIn = leadIn ?? (!item.isPasted && LEADS_IN.test(item.text) ? entry : undefined);
  }

  /** Every sentence, the best first, and none before a later one that corrects it. The work is done as they are asked for. */
  *best(): Generator<Item> {
    for (const item of this.bestInSteps()) if (item) yield item;
  }

  /** The same, with `undefined` wherever the search for the next may be paused. */
  *bestInSteps(): Generator<Item | undefined> {
    const entries = this.#entries;
    const bareValues = this.#statements.bareValues();
    const isKept = new Uint8Array(entries.length);
    const keptVersions = new Map<Statement[], number>();
    const worths = new Float64Array(this.#statements.termCount);
    const isCovered = new Uint8Array(this.#statements.termCount);

    const scoreOf = ({ item, statement, form }: Entry<Item>): number => {
      const { terms, versions, cues, order } = statement;
      const kept = keptVersions.get(versions) ?? 0;
      let gain = kept === 0 ? plainWorthOf(cues) : 0;
      for (const term of terms)
        gain += (worths[term.id] ||= this.#worthOf(term)) * (isCovered[term.id] ? REPEAT_WORTH : 1);
      const formula = Math.max(1, versions.length / MOST_VERSIONS) ** (cues.isRule ? 0 : 0.7) * (1 + kept * 0.2);
      const score = (gain * form * (1 + (RECENCY * order) / entries.length)) / formula / (item.tokens + FIXED_TOKENS);
      return item.isPasted ? -1 / (1 + score) : score;
    };
    /** A sentence that has to come before this one. Each is later than the last, so the search ends. */
    const newer = (statement: Statement): Statement | undefined => {
      const { versions, corrections, order } = statement;
      const version = versions[versions.length - 1 - (keptVersions.get(versions) ?? 0)];
      if (version !== statement) return version;
      const correction = corrections.findLast((later) => isOpen(later));
      if (correction) return correction;
      return bareValues.find((later) => later.order > order && !isKept[later.order] && changesValue(later, statement));
    };
    const isOpen = ({ order, versions }: Statement): boolean => !isKept[order] && versions.length <= MOST_VERSIONS;

    let scored = 0;
    const isDue = (): boolean => ++scored % SCORED_A_STEP === 0;
    const queue = new Queue<{ score: number; order: number; entry: Entry<Item> }>();
    for (const [order, entry] of entries.entries()) {
      queue.push({ score: scoreOf(entry), order, entry });
      if (isDue()) yield undefined;
    }
    const keep = (wanted: Statement): Entry<Item> | undefined => {
      let statement = wanted;
      for (let next; (next = newer(statement));) statement = next;
      isKept[statement.order] = 1;
      keptVersions.set(statement.versions, (keptVersions.get(statement.versions) ?? 0) + 1);
      for (const term of statement.terms) isCovered[term.id] = 1;
      return entries[statement.order];
    };

    for (let top; (top = queue.pop());) {
      if (isDue()) yield undefined;
      if (isKept[top.order]) continue;
      // A score only falls as more is kept, so one that has hardly fallen is as good as any below it.
      const promised = top.score;
      top.score = scoreOf(top.entry);
      if (top.score >= promised - Math.abs(promised) * 0.05) {
        const { leadIn } = top.entry;
        const kept = keep((leadIn && isOpen(leadIn.statement) ? leadIn : top.entry).statement);
        if (kept) yield kept.item;
        const context = kept?.leansOn && isOpen(kept.leansOn.statement) ? keep(kept.leansOn.statement) : undefined;
        if (context) yield context.item;
      }
      if (!isKept[top.order]) queue.push(top);
    }
  }

  /** The assistant's words on a next step or a failure, where a later message takes up the same subject. */
  *overtaken(): Steps<Set<Item>> {
    const isOvertaken = ({ item, statement }: Entry<Item>): boolean => {
      const subject = item.isReply && !item.isPasted ? pendingSubject(item.text) : undefined;
      return subject !== undefined && this.#statements.isTakenUp(statement, subject);
    };
    const overtaken = new Set<Item>();
    for (const entry of this.#entries) {
      if (isOvertaken(entry)) overtaken.add(entry.item);
      yield;
    }
    return overtaken;
  }

  #worthOf(term: Term): number {
    const uses = Math.max(1, this.#statements.usesOf(term));
    return (term.weight * (term.isName && !term.value ? NAME_WEIGHT : 1)) / (1 + (uses - 1) * 0.15);
  }
}

function plainWorthOf({ isRule, instructs, describesSpeaker }: Cues): number {
  if (isRule) return PLAIN_WORTH.rule;
  if (instructs) return PLAIN_WORTH.instruction;
  return describesSpeaker ? PLAIN_WORTH.fact : 0;
}

function formOf({ text, turnCharacters, isReply, weight = 1 }: Candidate, statement: Statement): number {
  const { cues, words, values } = statement;
  const close = text.slice(-4);
  const tone = QUESTION.test(close) && !cues.instructs ? 0.5 : EXCLAMATION.test(close) ? 0.85 : 1;
  const mood = (cues.isRule ? 2 : cues.instructs ? 1.3 : 1) * tone;
  // What a person sends by itself is meant to be heeded.
  const brevity = isReply ? 1 : 1 + 0.5 * Math.min(1, SHORT_TURN / Math.max(1, turnCharacters));
  const scrap = values.length > 0 || plainWorthOf(cues) > 0 ? 1 : Math.min(1, words / 4);
  const wording = (cues.corrects ? 1.4 : cues.binds ? 1.25 : 1) * (cues.isPersonal ? 1.2 : 1);
  return weight * mood * brevity * scrap * wording * (isBareValue(statement) ? 1.4 : 1);
}

function follows(item: Candidate, before: Candidate): boolean {
  return (
    item.seq === before.seq && !item.isPasted && !before.isPasted && item.start - before.start - before.text.length <= 4
  );
}

/** A value or a name with next to nothing said of it, as in "It's QX7-4471." */
function isFragment({ values, terms, words, substance }: Statement): boolean {
  return words <= 6 && (values.length > 0 ? substance < 0.9 : substance < 1.3 && terms.some(isName));
}
