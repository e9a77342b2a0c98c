import type { Message, StoredMessage } from '../model/message.js';
import { only, type Range } from '../model/range.js';
import type { Body, Texts } from '../model/texts.js';
import { PARSED_AT_ONCE, parsing } from '../json/parsing.js';
import type { Steps } from '../pacing/pause.js';

/** In characters and in messages. So much is fetched in about a millisecond. */
const FETCHED = { characters: PARSED_AT_ONCE, messages: 256 };

/** Visits the messages of a range, and holds no read open between steps. A visit may take steps of its own. */
export function* reading(
  texts: Texts,
  range: Range,
  visit: (message: StoredMessage) => Steps<void> | void,
): Steps<void> {
  for (let { first } = range; first <= range.last;) {
    const { bodies, isAll } = fetched(texts, { first, last: range.last });
    for (const body of bodies) {
      const message = yield* messageOf(texts, body);
      yield;
      const visiting = visit(message);
      if (visiting) yield* visiting;
      first = body.seq + 1;
    }
    yield;
    if (isAll) return;
  }
}

/** The message at `seq`, if it is live. */
export function* messageAt(texts: Texts, seq: number): Steps<StoredMessage | undefined> {
  const [body] = texts.bodies(only(seq));
  return body && (yield* messageOf(texts, body));
}

function fetched(texts: Texts, range: Range): { bodies: Body[]; isAll: boolean } {
  const bodies: Body[] = [];
  let characters = 0;
  for (const body of texts.bodies(range)) {
    characters += body.json.length;
    if (bodies.push(body) === FETCHED.messages || characters >= FETCHED.characters) return { bodies, isAll: false };
  }
  return { bodies, isAll: true };
}

function* messageOf(texts: Texts, { seq, json }: Body): Steps<StoredMessage> {
  try {
    return Object.assign((yield* parsing(json)) as unknown as Message, { seq });
  } catch {
    // The store says what is wrong with it. The parser's own error would quote the text.
    const [message] = texts.messages(only(seq));
    if (!message) throw new Error(`message ${seq} cannot be read`);
    return message;
  }
}
