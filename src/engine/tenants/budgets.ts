import { readBudget, readSpend, setBudget } from '../../budget/account.js';
import type { AccountChange } from '../../model/budget.js';
import type { Historian } from '../../model/interface.js';
import { accountKeyOf } from '../../store/accounts.js';
import { check } from '../../validation/check.js';
import { ARGUMENTS } from '../../validation/option-schemas.js';
import type { LoadedSessions } from '../loaded/loaded-sessions.js';

/** The calls on a group's account. Those on one group take effect in the order made. */
export function budgetCalls(sessions: LoadedSessions): Pick<Historian, 'setBudget' | 'budget' | 'spend'> {
  const { record, budgets } = sessions.runtime;
  const apply = <T>(given: string | null, change: AccountChange<T>): Promise<T> => {
    const group = check(ARGUMENTS.groupOrNone, given, 'group');
    return sessions.inOrder(accountKeyOf(group), () => record.account(group, change));
  };
  return {
    async setBudget(group, budget) {
      await apply(group, setBudget(check(ARGUMENTS.budget, budget, 'budget')));
      budgets.changed(group);
    },
    budget: async (group) => apply(group, readBudget),
    spend: async (group) => apply(group, readSpend),
  };
}
