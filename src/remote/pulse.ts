const BEATS = 4;

/**
 * Notices a peer that has gone silent. It counts beats and reads no clock, so time that this side spent blocked or
 * asleep is not held against the other.
 */
export class Pulse {
  readonly #beatMs: number;
  readonly #ping: () => void;
  readonly #giveUp: () => void;
  #timer: ReturnType<typeof setInterval> | undefined;
  #missed = 0;

  constructor(timeoutMs: number, ping: () => void, giveUp: () => void) {
    this.#beatMs = timeoutMs / BEATS;
    this.#ping = ping;
    this.#giveUp = giveUp;
  }

  start(): void {
    this.#timer ??= setInterval(() => (++this.#missed < BEATS ? this.#ping() : this.#giveUp()), this.#beatMs);
  }

  heard(): void {
    this.#missed = 0;
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#missed = 0;
  }
}
