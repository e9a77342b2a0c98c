import { check } from '../model/check.js';
import type { Session } from '../model/interface.js';
import type { StoredMessage } from '../model/message.js';
import { ARGUMENTS } from '../model/option-schemas.js';
import { bySeq } from '../model/range.js';
import { append } from './append.js';
import { Arrival, arrivalsOf } from './arrival.js';
import type { Draft } from './draft.js';
import { nextRequest, reportUsage } from './requests.js';
import type { Resident } from './resident.js';
import type { Residents } from './residents.js';
import { statusOf } from './status.js';
import { withSystem } from './system.js';

const KEPT_BY_WRAPUP = 20;

/**
 * The host's handle on a session. It holds only the id, so it outlives eviction. Every method checks its arguments
 * and asks for its turn before it first waits, which keeps calls in the order made.
 */
export function sessionHandle(id: string, residents: Residents): Session {
  const read = <T>(work: (resident: Resident) => T | Promise<T>): Promise<T> => {
    const resident = residents.get(id);
    return resident.session.turn(() => work(resident));
  };
  const change = <T>(write: (draft: Draft, resident: Resident) => T | Promise<T>): Promise<T> => {
    const resident = residents.get(id);
    return resident.change((draft) => write(draft, resident));
  };

  return {
    id,

    async append(messages) {
      const arrivals = arrivalsOf(messages);
      return change((draft, { services }) => append(draft, arrivals, services.pool));
    },

    async messages(query = {}) {
      const { first = 1, last = Infinity, limit = Infinity } = check(ARGUMENTS.messages, query, 'query');
      return read(({ session }) => {
        const found: StoredMessage[] = [];
        for (const message of session.store.messages({ first, last: Math.min(last, session.index.lastSeq) })) {
          if (found.length >= limit) break;
          found.push(message);
        }
        return found;
      });
    },

    async setSystem(text) {
      const system = new Arrival({ role: 'system', content: check(ARGUMENTS.text, text, 'text') }, 'text');
      return change(async (draft, { services }) => draft.set(await withSystem(draft.state, [system], services.pool)));
    },

    async compile(options = {}) {
      const checked = check(ARGUMENTS.compile, options, 'options');
      return read((resident) => nextRequest(resident, checked));
    },

    async reportUsage(usage) {
      const { inputTokens, requestId } = check(ARGUMENTS.usage, usage, 'usage');
      return read((resident) => reportUsage(resident, inputTokens, requestId));
    },

    async settled() {
      return residents.get(id).cycle.settled();
    },

    async wrapup(options = {}) {
      const { keep = KEPT_BY_WRAPUP } = check(ARGUMENTS.wrapup, options, 'options');
      return residents.get(id).cycle.wrapup(keep);
    },

    async summaries() {
      return read(({ session: { tree, store } }) =>
        tree.all
          .sort((a, b) => bySeq(a, b) || a.level - b.level)
          .map((record) => ({ ...record, text: store.summary(record.id) })),
      );
    },

    async queuedWork() {
      return read(({ planner }) => planner.scan('count', null));
    },

    async status() {
      return read(statusOf);
    },

    async events(query = {}) {
      const { after = 0 } = check(ARGUMENTS.events, query, 'query');
      return read(async ({ session, journal }) => {
        await journal.flush();
        return session.store.events(after);
      });
    },
  };
}
