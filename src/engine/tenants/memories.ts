import { checkNewMemory, newMemory } from '../../memory/new-memory.js';
import type { Historian } from '../../model/interface.js';
import type { Scope } from '../../model/memory.js';
import { scopeKeyOf } from '../../store/scope-store.js';
import type { Store } from '../../store/store.js';
import { check } from '../../validation/check.js';
import { ARGUMENTS } from '../../validation/option-schemas.js';
import type { LoadedSessions } from '../loaded/loaded-sessions.js';

/** The calls on a scope's memories. Those on one scope take effect in the order made. */
export function memoryCalls(
  store: Store,
  sessions: LoadedSessions,
): Pick<Historian, 'remember' | 'memories' | 'forget'> {
  const { record } = sessions.runtime;
  const inOrder = <T>(scope: Scope, work: () => Promise<T>): Promise<T> => sessions.inOrder(scopeKeyOf(scope), work);
  return {
    async remember(given) {
      const checked = checkNewMemory(given);
      const memory = newMemory(checked, checked.by ?? 'host', Date.now());
      return inOrder(checked, async () => {
        const kept = await record.remember(checked, memory);
        sessions.runtime.onTexts(store.scope(checked));
        return kept!;
      });
    },

    async memories(given) {
      const scope = check(ARGUMENTS.scope, given, 'scope');
      return inOrder(scope, async () => {
        await record.upstream?.memories(scope);
        return store.scope(scope).memories();
      });
    },

    async forget(id, given) {
      check(ARGUMENTS.text, id, 'id');
      const { by = 'host', ...scope } = check(ARGUMENTS.scopeOnBehalf, given, 'scope');
      return inOrder(scope, () => record.forget(scope, id, by));
    },
  };
}
