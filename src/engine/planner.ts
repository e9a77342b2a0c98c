import { pressureOf } from '../compile/swap.js';
import { openCallOf } from '../model/arcs.js';
import { HistorianError, messageOf } from '../model/errors.js';
import type { SessionOptions } from '../model/options.js';
import type { ScanArgument, ScanName, ScanResult } from '../plan/scans.js';
import type { PlanView } from '../plan/view.js';
import type { OpenSession } from './open-session.js';
import type { Services, SummarizerChain } from './services.js';

/** Joins a session to the pure planner. Call its methods within a turn. */
export class Planner {
  readonly #session: OpenSession;
  readonly #services: Services;
  #chosen: { chain: SummarizerChain; options: SessionOptions } | undefined;

  constructor(session: OpenSession, services: Services) {
    this.#session = session;
    this.#services = services;
  }

  async summarizers(): Promise<SummarizerChain> {
    const { id, state } = this.#session;
    const { options } = state;
    if (this.#chosen?.options === options) return this.#chosen.chain;
    try {
      const chain = await this.#services.summarizersOf({
        id,
        group: options.group,
        meta: structuredClone(options.meta),
      });
      this.#chosen = { chain, options };
      return chain;
    } catch (cause) {
      throw new HistorianError('summarizer-failed', `the session has no summarizer: ${messageOf(cause)}`, { cause });
    }
  }

  async view(): Promise<PlanView> {
    const [primary] = await this.summarizers();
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
      summarizerLimit: primary.contextLimit,
      awaitsTools: primary.transcript === 'native' && state.tools === null,
    };
  }

  async scan<Name extends ScanName>(name: Name, argument: ScanArgument<Name>): Promise<ScanResult<Name>> {
    return this.#services.pool.scan(name, await this.view(), argument);
  }
}
