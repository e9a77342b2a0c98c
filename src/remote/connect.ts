import { HistorianError } from '../model/errors.js';
import type { Historian, Session } from '../model/interface.js';
import { Link, type LinkOptions } from './link.js';
import { HISTORIAN_METHODS, type Method, SESSION_METHODS } from './methods.js';
import type { Port } from './port.js';
import type { LentSession, ServerCalls } from './protocol.js';
import { subscriptionsOver } from './subscriptions.js';

export interface RemoteHistorian extends Historian {
  /** Resolves, with the error that calls get from then on, when the connection has ended for any reason. */
  readonly disconnected: Promise<HistorianError>;
}

/** The engine that is served on the other end of a port. Its `close` ends the connection and leaves the engine open. */
export function connectHistorian(port: Port, options?: LinkOptions): RemoteHistorian {
  return connectOver(new Link<ServerCalls>(port, options));
}

const closed = (): HistorianError => new HistorianError('closed', 'the historian is closed');

/** `closeEngine` is for the one client that owns the engine. */
export function connectOver(link: Link<ServerCalls>, closeEngine?: Historian['close']): RemoteHistorian {
  const unfinished = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;

  async function invoke(loan: number | null, name: string, method: Method, values: unknown[]): Promise<unknown> {
    if (closing) throw closed();
    const call = link.call('invoke', loan, name, method.toPlain?.(values) ?? values);
    // An engine that closes answers those who wait on it. One that is shared might keep them for ever.
    if (closeEngine || !method.waits) unfinished.add(call);
    try {
      const result = await call;
      return method.opensSession ? sessionOf(result as LentSession) : result;
    } finally {
      unfinished.delete(call);
    }
  }

  function stubsOf(methods: Record<string, Method>, ticket: { loan: number | null }): object {
    const stubs = Object.entries(methods).map(([name, method]) => [
      name,
      (...values: unknown[]) => invoke(ticket.loan, name, method, values),
    ]);
    return Object.fromEntries(stubs) as object;
  }

  function sessionOf({ id, loan }: LentSession): Session {
    return { id, ...stubsOf(SESSION_METHODS, link.borrow(loan)) } as Session;
  }

  async function close(...options: Parameters<Historian['close']>): Promise<void> {
    await closeEngine?.(...options);
    await Promise.allSettled(unfinished);
    link.end(closed());
  }

  return {
    ...(stubsOf(HISTORIAN_METHODS, { loan: null }) as Pick<Historian, keyof typeof HISTORIAN_METHODS>),
    on: subscriptionsOver(link),
    disconnected: link.ended,
    close: (...options) =>
      (closing ??= close(...options).catch((error: unknown) => {
        // The engine refused, so it is still open and can be asked again.
        closing = undefined;
        throw error;
      })),
  };
}
