const MARK = '[key]';

/** A shorter key is a local server's placeholder, such as `x` or `ollama`, and may well be a word of the text. */
const LEAST_SECRET_LENGTH = 8;

/** For a client whose key we were never told, and for a server that echoes a part of one. */
const KEY_SHAPES = /(?<=\bBearer )\S+|\b(?:sk-|gsk_|xai-|AIza)[\w*.-]{8,}/g;

/** For an answer, which must otherwise stay as it is. */
export function withoutKey(text: string, key = ''): string {
  if (key.length < LEAST_SECRET_LENGTH) return text;
  const escaped = JSON.stringify(key).slice(1, -1);
  const spellings = [key, escaped, escaped.replaceAll('/', '\\/'), encodeURIComponent(key)];
  return spellings.reduce((rest, spelling) => rest.replaceAll(spelling, MARK), text);
}

/** For an error, where a lost word costs little. */
export function withoutAnyKey(text: string, key = ''): string {
  return withoutKey(text, key)
    .replace(KEY_SHAPES, MARK)
    .replace(/[\w-]+/g, (word) => (word === key ? MARK : word));
}
