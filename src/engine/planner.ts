import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { pressureOf } from '../compile/swap.js';
import { openCallOf } from '../model/arcs.js';
import { HistorianError, messageOf } from '../model/errors.js';
import type { Json } from '../model/message.js';
import type { Summarizer } from '../model/summarizer.js';
import type { ScanArgument, ScanName, ScanResult } from '../plan/scans.js';
import { decide } from '../plan/trigger.js';
import type { PlanView } from '../plan/view.js';
import type { OpenSession } from './open-session.js';
import type { Services, SummarizerChain } from './services.js';
import { windowOf } from './windows.js';

/** Plans go on where the host's function gives no summarizer. Its error is reported when a job needs one. */
const UNKNOWN_WINDOW = Number.MAX_SAFE_INTEGER;

/** The longest that a turn waits for the host's function. */
const CHOICE_MS = 1_000;

interface Choice {
  chain: Promise<SummarizerChain>;
  known?: SummarizerChain;
  group: string | null;
  meta: Json;
}

/** Joins a session to the pure planner. */
export class Planner {
  readonly #session: OpenSession;
  readonly #services: Services;
  #chosen: Choice | undefined;

  constructor(session: OpenSession, services: Services) {
    this.#session = session;
    this.#services = services;
  }

  /** The host's function may be slow, so background work waits for this before it asks for its turn. */
  summarizers(): Promise<SummarizerChain> {
    if (this.#isChosen) return this.#chosen!.chain;
    const { group, meta } = this.#session.state.options;
    const chain = this.#services
      .summarizersOf({ id: this.#session.id, group, meta: structuredClone(meta) })
      .catch((cause: unknown) => {
        this.#chosen = undefined;
        throw new HistorianError('summarizer-failed', `the session has no summarizer: ${messageOf(cause)}`, { cause });
      });
    const chosen: Choice = (this.#chosen = { chain, group, meta });
    chain.then(
      (known) => (chosen.known = known),
      () => {},
    );
    return chain;
  }

  /** Call it within a turn. */
  async scan<Name extends ScanName>(name: Name, argument: ScanArgument<Name>): Promise<ScanResult<Name>> {
    const chain = this.summarizers().catch(() => []);
    const [primary] = this.#chosen?.known ?? (await Promise.race([chain, setTimeout(CHOICE_MS, [], { ref: false })]));
    return this.#services.pool.scan(name, this.#view(primary), argument);
  }

  /** Whether a pass of the trigger would do and report nothing. False where that cannot be told at once. */
  isQuiet(): boolean {
    const primary = this.#isChosen ? this.#chosen!.known?.[0] : undefined;
    if (!primary) return false;
    const { kind, floorMark } = decide(this.#view(primary), null);
    return kind === 'quiet' && floorMark === this.#session.state.floorMark;
  }

  get #isChosen(): boolean {
    const { group, meta } = this.#session.state.options;
    return this.#chosen?.group === group && isDeepStrictEqual(this.#chosen.meta, meta);
  }

  #view(primary: Summarizer | undefined): PlanView {
    const { index, tree, state, changedAt } = this.#session;
    const { options, topics, pins, holds, refusals, floorMark } = state;
    return {
      index,
      revision: changedAt,
      state: { options, topics, pins, holds, refusals, floorMark },
      openCall: openCallOf(state.arcs),
      roots: tree.roots,
      awaitingRewrite: tree.awaitingRewrite,
      pressure: pressureOf(this.#session),
      summarizerLimit: primary ? windowOf(primary) : UNKNOWN_WINDOW,
      awaitsTools: primary?.transcript === 'native' && state.tools === null,
    };
  }
}
