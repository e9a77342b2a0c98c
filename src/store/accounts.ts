import * as z from 'zod';
import type { Account, AccountChange } from '../model/budget.js';
import { HistorianError } from '../model/errors.js';
import { keyOf } from '../session-index/digest.js';
import type { Databases } from './databases.js';

const count = z.number().min(0);

const ACCOUNT: z.ZodType<Account> = z.looseObject({
  budget: z.object({ tokens: count, perMs: z.number().positive() }).nullable(),
  since: z.number(),
  spend: z.object({ calls: count, inputTokens: count, outputTokens: count }),
  reservations: z.array(z.object({ id: z.string(), tokens: count, until: z.number() })),
});

export const accountKeyOf = (group: string | null): string => keyOf('account', JSON.stringify(group));

/** Nothing, if the text is no account. */
export function parseAccount(json: string): Account | undefined {
  try {
    return ACCOUNT.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

export function accountIn(json: string | undefined): Account | undefined {
  if (json === undefined) return undefined;
  const account = parseAccount(json);
  if (account) return account;
  throw new HistorianError('store-damaged', "a group's budget and spend cannot be read; run historian doctor");
}

/** A change that writes nothing takes no lock. */
export async function changeAccount<T>(db: Databases, group: string | null, change: AccountChange<T>): Promise<T> {
  const key = accountKeyOf(group);
  db.writes.showLatest();
  const json = db.accounts.get(key);
  const seen = accountIn(json);
  const tried = change(seen, Date.now());
  if (!tried.account) return tried.result;
  return db.writes.transaction(() => {
    const locked = db.accounts.get(key);
    const { account, result } = change(locked === json ? seen : accountIn(locked), Date.now());
    if (account) db.accounts.putSync(key, JSON.stringify(account));
    return result;
  });
}
