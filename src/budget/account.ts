import { sum } from '../basics/arithmetic.js';
import type { Account, AccountChange, Budget, BudgetStatus, Reservation, Room } from '../model/budget.js';
import type { SummarizerSpend } from '../model/summarizer.js';

export const noSpend = (): SummarizerSpend => ({ calls: 0, inputTokens: 0, outputTokens: 0 });

export function addSpend(one: SummarizerSpend, other: SummarizerSpend): SummarizerSpend {
  return {
    calls: one.calls + other.calls,
    inputTokens: one.inputTokens + other.inputTokens,
    outputTokens: one.outputTokens + other.outputTokens,
  };
}

/** In the period that `now` lies in, and without the reservations that have run out. */
function current(stored: Account | undefined, now: number): Account {
  if (!stored) return { budget: null, since: now, spend: noSpend(), reservations: [] };
  const { budget, since } = stored;
  const account = { ...stored, reservations: stored.reservations.filter(({ until }) => until > now) };
  if (!budget || now < since + budget.perMs) return account;
  return { ...account, since: now - ((now - since) % budget.perMs), spend: noSpend() };
}

const reservedIn = ({ reservations }: Account): number => sum(reservations, ({ tokens }) => tokens);

/** The next call's own size is not asked: a budget below it would let nothing through, ever. So one call may pass the ceiling. */
function roomIn(account: Account): Room {
  if (!account.budget) return 'open';
  const left = account.budget.tokens - account.spend.inputTokens - account.spend.outputTokens;
  if (left <= 0) return 'spent';
  return left > reservedIn(account) ? 'open' : 'held';
}

export const readRoom: AccountChange<Room> = (stored, now) => ({ result: roomIn(current(stored, now)) });

export const readSpend: AccountChange<SummarizerSpend> = (stored, now) => ({ result: current(stored, now).spend });

export const readBudget: AccountChange<BudgetStatus | null> = (stored, now) => {
  const account = current(stored, now);
  const { budget, since } = account;
  return { result: budget && { ...budget, reserved: reservedIn(account), periodEnds: since + budget.perMs } };
};

/** The running period goes on with its spend, unless it is already longer than the new budget's. */
export function setBudget(budget: Budget | null): AccountChange<void> {
  return (stored, now) => {
    if (!budget && !stored?.budget) return { result: undefined };
    const account = { ...current(stored, now), budget };
    const isOver = budget !== null && now >= account.since + budget.perMs;
    return { account: isOver ? { ...account, since: now, spend: noSpend() } : account, result: undefined };
  };
}

/** The tokens are reserved if it gives `open`. */
export function reserve({ id, tokens }: Omit<Reservation, 'until'>, forMs: number): AccountChange<Room> {
  return (stored, now) => {
    const account = current(stored, now);
    if (account.reservations.some((each) => each.id === id)) return { result: 'open' };
    const room = roomIn(account);
    if (room !== 'open') return { result: room };
    const reservations = [...account.reservations, { id, tokens, until: now + forMs }];
    return { account: { ...account, reservations }, result: room };
  };
}

/** A call counts in the period in which it ends. An account that was deleted meanwhile is not made again. */
export function settle(id: string, used: SummarizerSpend): AccountChange<void> {
  return (stored, now) => {
    if (!stored) return { result: undefined };
    const account = current(stored, now);
    const reservations = account.reservations.filter((each) => each.id !== id);
    return { account: { ...account, spend: addSpend(account.spend, used), reservations }, result: undefined };
  };
}

/** Each change sees what the one before it made. */
export function together<T>(changes: readonly AccountChange<T>[]): AccountChange<T[]> {
  return (stored, now) => {
    let account: Account | undefined;
    const result = changes.map((change) => {
      const made = change(account ?? stored, now);
      account = made.account ?? account;
      return made.result;
    });
    return { account, result };
  };
}
