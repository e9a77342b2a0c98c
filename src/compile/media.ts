import { sum } from '../basics/arithmetic.js';
import { byteLimit } from '../providers/guesses.js';
import { longerSide } from '../providers/image-size.js';
import type { Layout } from '../model/layout.js';
import { type Block, blocksOf, type MediaBlock, type Message } from '../model/message.js';
import { contains } from '../model/range.js';
import type { SessionState } from '../model/state.js';
import { isImage } from '../tokens/weigh.js';
import { maskNote } from './notes.js';
import { withBlocks } from './views.js';

// What providers take of images and bytes. A swap keeps less than that, or each new image would cause the next.

const IMAGES = { most: 100, afterSwap: 90 };
const BESIDE_A_LARGE_IMAGE = { most: 20, afterSwap: 16 };
const LARGE_PIXELS = 2_000;
const BYTES_AFTER_SWAP = 0.7;

/** What a wire format may add to a message. */
const FRAME_BYTES = 200;

export interface ShownMedia {
  block: MediaBlock;
  isStored: boolean;
  /** It may be masked for its bytes: it is in no pin, head or live prompt. */
  isSpare: boolean;
}

/** Whether the message is in a pin, the head or the live prompt. */
export function keepsMedia({ kept, mixedPrompt }: Layout, seq: number): boolean {
  return [...kept, ...mixedPrompt].some((range) => contains(range, seq));
}

/** The media of a request's messages so far. */
export interface MediaTally {
  shown: readonly ShownMedia[];
  /** The seqs of the messages that lost media for its bytes. */
  thinned: readonly number[];
  /** How many of each have passed, hidden or not. */
  images: number;
  spares: number;
}

export const NO_MEDIA: MediaTally = { shown: [], thinned: [], images: 0, spares: 0 };

/** Takes a request's messages in order, masks the media that the layout hides, and lists the rest. */
export class MediaFilter {
  readonly #shown: ShownMedia[];
  readonly #thinned: number[];
  readonly #layout: Layout;
  #images: number;
  #spares: number;

  constructor(layout: Layout, before: MediaTally) {
    this.#layout = layout;
    this.#shown = [...before.shown];
    this.#thinned = [...before.thinned];
    this.#images = before.images;
    this.#spares = before.spares;
  }

  get tally(): MediaTally {
    return { shown: this.#shown, thinned: this.#thinned, images: this.#images, spares: this.#spares };
  }

  /** Returns the message itself where nothing is hidden. One with no seq is ephemeral, and stays whole. */
  pass(message: Message, seq?: number): Message {
    if (typeof message.content === 'string') return message;
    const { hiddenImages, hiddenMedia } = this.#layout;
    let isChanged = false;
    const visit = (block: Block): Block => {
      if (block.type === 'tool_result' && typeof block.content !== 'string')
        return { ...block, content: block.content.map(visit) };
      if (block.type !== 'media') return block;
      const isSpare = seq !== undefined && block.data !== undefined && !keepsMedia(this.#layout, seq);
      const isTooMany = seq !== undefined && isImage(block) && ++this.#images <= hiddenImages;
      if (isTooMany || (isSpare && ++this.#spares <= hiddenMedia)) {
        if (!isTooMany) this.#thinned.push(seq);
        isChanged = true;
        return { type: 'text', text: maskNote(isImage(block) ? 'image' : 'file', seq) };
      }
      this.#shown.push({ block, isStored: seq !== undefined, isSpare });
      return block;
    };
    const blocks = blocksOf(message.content).map(visit);
    return isChanged ? withBlocks(message, blocks) : message;
  }
}

/** The layout that hides more of this request's media, where a provider would refuse it and hiding can help. */
export function withLessMedia(
  state: SessionState,
  layout: Layout,
  { messages, media }: { messages: readonly Message[]; media: readonly ShownMedia[] },
): Layout | undefined {
  if (media.length === 0) return undefined;
  const images = Math.min(
    excessImages(media),
    media.filter(({ block, isStored }) => isStored && isImage(block)).length,
  );
  if (images > 0) return { ...layout, hiddenImages: layout.hiddenImages + images };
  const most = byteLimit(state);
  const spares = most === Infinity ? 0 : excessMedia(media, bytesOf(messages, media, state.tools), most);
  return spares > 0 ? { ...layout, hiddenMedia: layout.hiddenMedia + spares } : undefined;
}

/** How many of the oldest images a swap must hide: 0 where providers take them all. */
function excessImages(shown: readonly ShownMedia[]): number {
  const images = shown.filter(({ block }) => isImage(block));
  const beyond = ({ most, afterSwap }: typeof IMAGES): number => (images.length > most ? images.length - afterSwap : 0);
  const crowding = beyond(BESIDE_A_LARGE_IMAGE);
  const newestLarge = crowding && images.findLastIndex(({ block }) => longerSide(block) > LARGE_PIXELS) + 1;
  return Math.max(beyond(IMAGES), Math.min(crowding, newestLarge));
}

/** Without their media. A rendered message never changes, and most of a request's were in the one before. */
const measured = new WeakMap<Message, number>();

/** About the size of a request's body. `rest` is what it holds beside its messages. */
export function bytesOf(messages: readonly Message[], shown: readonly ShownMedia[], rest: unknown): number {
  const data = new Set<unknown>(shown.map(({ block }) => block));
  const jsonBytes = (whole: unknown): number =>
    Buffer.byteLength(JSON.stringify(whole, (_, value: unknown) => (data.has(value) ? null : value)));
  const listed = sum(messages, (message) => {
    if (!measured.has(message)) measured.set(message, jsonBytes(message));
    return measured.get(message)!;
  });
  const commas = Math.max(0, messages.length - 1);
  const json = Buffer.byteLength(JSON.stringify([[], rest])) + listed + commas;
  const frames = FRAME_BYTES * (messages.length + shown.length);
  return json + frames + sum(shown, ({ block }) => block.data?.length ?? 0);
}

/** How many of the oldest spare media a swap must hide from a request of `bytes`. The newest goes only if it has to. */
function excessMedia(shown: readonly ShownMedia[], bytes: number, most: number): number {
  if (bytes <= most) return 0;
  const spares = shown.filter(({ isSpare }) => isSpare);
  let [hidden, left] = [0, bytes];
  while (hidden < spares.length && left > (hidden === spares.length - 1 ? most : BYTES_AFTER_SWAP * most)) {
    left -= spares[hidden++]!.block.data!.length;
  }
  return hidden;
}
