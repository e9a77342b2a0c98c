import { withSeqTags } from '../seq-tags.js';
import { newestThatFit } from './fallback.js';
import { lastUserOf, splitReminders, storedMessages } from './history.js';
import type { Client, HostMessage, UserInfo } from './host.js';
import { modelName, windowOf } from './models.js';
import { reasonOf, warn } from './notices.js';
import type { Sessions } from './sessions.js';
import { toHostMessages } from './to-host.js';
import type { UsageReports } from './usage.js';

/** OpenCode adds its system text and tools after the hook, so their size is unknown until a request is measured. */
const UNSEEN_TOKENS = 12_000;

/** What is remembered of a session until it is idle. */
interface Turn {
  /** All up to the end of OpenCode's own compaction, of which the hook is given little. */
  compacted?: HostMessage[];
  /** The next call of the hook is for `/compact`, and is given only a part of the history. */
  isCompacting?: boolean;
  hasWarned?: boolean;
}

/** Turns the messages that OpenCode is about to send into a request that fits. */
export class Requests {
  readonly #client: Client;
  readonly #sessions: Sessions;
  readonly #usage: UsageReports;
  readonly #turns = new Map<string, Turn>();

  constructor(client: Client, sessions: Sessions, usage: UsageReports) {
    this.#client = client;
    this.#sessions = sessions;
    this.#usage = usage;
  }

  /** Never rejects, since that would fail the turn. */
  async build(given: HostMessage[], user: UserInfo): Promise<HostMessage[]> {
    const turn = this.#turnOf(user.sessionID);
    try {
      return await this.#compile(given, user, turn);
    } catch (error) {
      if (!turn.hasWarned) {
        void warn(
          this.#client,
          `${reasonOf(error)}\nThe turn goes on with the prompt and the newest messages that fit.`,
        );
      }
      turn.hasWarned = true;
      return newestThatFit(given, seenTokens(await windowOf(this.#client, user.model).catch(() => Infinity)));
    }
  }

  noteCompacting(id: string): void {
    this.#turns.set(id, { isCompacting: true });
  }

  noteIdle(id: string): void {
    this.#turns.delete(id);
  }

  #turnOf(id: string): Turn {
    const turn = this.#turns.get(id) ?? {};
    this.#turns.set(id, turn);
    return turn;
  }

  async #compile(given: HostMessage[], user: UserInfo, turn: Turn): Promise<HostMessage[]> {
    const { isCompacting = false } = turn;
    turn.isCompacting = false;
    const whole = isCompacting ? await storedMessages(this.#client, user.sessionID) : await this.#whole(given, turn);
    const { messages, reminders } = await splitReminders(this.#client, whole);
    const followed = await this.#sessions.follow(messages);
    if (!followed) return given;
    const { session, contextLimit } = followed;
    const asking = lastUserOf(messages) ?? user;
    const model = modelName(asking.model);
    // Only a request names the model, so the session's is the one that its sizes were measured for.
    const isNewModel = (await session.status()).options.model !== model;
    if (isNewModel && !isCompacting) await session.configure({ model });
    const compiled = await session.compile({
      dryRun: isCompacting,
      ...(isNewModel && { maxTokens: seenTokens(contextLimit) }),
    });
    if (!isCompacting) this.#usage.noteRequest(session, compiled.requestId);
    const request = toHostMessages(withSeqTags(compiled), asking, messages);
    request.findLast(({ info }) => info.role === 'user')?.parts.push(...reminders);
    return request;
  }

  async #whole(given: HostMessage[], turn: Turn): Promise<HostMessage[]> {
    // OpenCode moves its newest summary to the front, before the messages that it kept.
    const summary = given.find(({ info }) => info.role === 'assistant' && info.summary)?.info;
    if (!summary) return given;
    if (turn.compacted?.at(-1)?.info.id !== summary.id) {
      const stored = await storedMessages(this.#client, summary.sessionID);
      turn.compacted = stored.slice(0, stored.findIndex(({ info }) => info.id === summary.id) + 1);
    }
    const earlier = new Set(turn.compacted.map(({ info }) => info.id));
    return [...turn.compacted, ...given.filter(({ info }) => !earlier.has(info.id))];
  }
}

function seenTokens(contextLimit: number): number {
  return Math.max(contextLimit - UNSEEN_TOKENS, Math.ceil(contextLimit / 2));
}
