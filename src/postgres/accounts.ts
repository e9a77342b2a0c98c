import type { AccountChange } from '../model/budget.js';
import { accountIn } from '../store/accounts.js';
import type { Rows } from './database/connection.js';
import type { Database } from './database/database.js';
import { groupName } from './names.js';

const NOW = 'floor(1000 * extract(epoch FROM clock_timestamp()))';

/** A change that writes nothing takes no lock. */
export async function changeAccount<T>(database: Database, group: string | null, change: AccountChange<T>): Promise<T> {
  const table = `${database.schema}.accounts`;
  const name = groupName(group);
  const changed = ([row]: Rows): ReturnType<AccountChange<T>> =>
    change(accountIn(row![0] ?? undefined), Number(row![1]));
  const tried = changed(
    await database.read(`SELECT (SELECT value FROM ${table} WHERE group_name = $1), ${NOW}`, [name]),
  );
  if (!tried.account) return tried.result;
  return database.transaction(async (query) => {
    const lock = `INSERT INTO ${table} AS a VALUES ($1) ON CONFLICT (group_name) DO UPDATE SET value = a.value`;
    const { account, result } = changed(await query(`${lock} RETURNING value, ${NOW}`, [name]));
    if (account) await query(`UPDATE ${table} SET value = $2 WHERE group_name = $1`, [name, JSON.stringify(account)]);
    return result;
  });
}
