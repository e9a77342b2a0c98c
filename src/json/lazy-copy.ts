import { copyJson } from './copy.js';
import { parsing } from './parsing.js';
import type { Steps } from '../pacing/pause.js';
import { spelling } from './spelling.js';

/** Data as it was at one moment, to be had as JSON or parsed from that. Each form is made when it is first needed. */
export class JsonCopy<Value> {
  /** At least one of these three is set. The first shares its strings with the original, so it is not kept long. */
  #unspelled: Value | undefined;
  #json: string | undefined;
  #value: Value | undefined;

  /** With `spellsLater`, the original must be plain data. */
  constructor(original: Value, spellsLater: boolean) {
    if (spellsLater) this.#unspelled = copyJson(original);
    else this.#json = JSON.stringify(original);
  }

  get json(): string {
    return this.#json ?? this.#keep(JSON.stringify(this.#unspelled ?? this.#value));
  }

  get value(): Value {
    return (this.#value ??= JSON.parse(this.json) as Value);
  }

  /** After these steps `json` takes no time. */
  *spelling(): Steps<string> {
    return this.#json ?? this.#keep(yield* spelling(this.#unspelled ?? this.#value));
  }

  /** After these steps `value` takes no time. */
  *parsing(): Steps<Value> {
    return (this.#value ??= (yield* parsing(yield* this.spelling())) as Value);
  }

  /** Keeps only one form. */
  shrink(): void {
    if (this.#value) this.#json = undefined;
  }

  #keep(json: string): string {
    this.#unspelled = undefined;
    return (this.#json = json);
  }
}
