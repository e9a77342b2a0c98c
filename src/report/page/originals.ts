import { messageOf } from '../../model/errors.js';
import { contains, type Range } from '../../model/range.js';
import { type Original, pageOf } from '../data.js';
import { button, disclosure, html, note } from './elements.js';
import { keyedRows, longText } from './lists.js';

const PREVIEW_CHARACTERS = 200;

export type ReadPage = (page: number) => Promise<Original[]>;

export interface Originals {
  element: HTMLElement;
  /** Reads again the pages that are shown. */
  refresh(): void;
}

/** The live messages of a range, which may move, read a page at a time. */
export function originals(rangeNow: () => Range, readPage: ReadPage): Originals {
  let shownThrough = -1;
  let reading = Promise.resolve();
  const rows = html('div');
  const draw = keyedRows(rows);
  const remark = note('');
  const more = button('Show more', () => {
    const shown = rows.childElementCount;
    reading = reading.then(() => read(shown + 1)).then(() => rows.children[shown]?.querySelector('summary')?.focus());
  });
  more.hidden = true;

  /** Removals can leave whole pages empty, so it goes on until it has the `least` messages. */
  async function read(least: number): Promise<void> {
    const range = rangeNow();
    const found: Original[] = [];
    try {
      let page = pageOf(range.first);
      for (; page <= pageOf(range.last) && (page <= shownThrough || found.length < least); page++) {
        found.push(...(await readPage(page)).filter(({ seq }) => contains(range, seq)));
      }
      shownThrough = page - 1;
      draw(found.map((original) => ({ key: JSON.stringify(original), render: () => rowOf(original) })));
      remark.textContent = found.length > 0 ? '' : 'These messages were removed.';
    } catch (error) {
      remark.textContent = `The messages cannot be read: ${messageOf(error)}`;
    }
    more.hidden = shownThrough >= pageOf(range.last);
  }

  const refresh = (): void => void (reading = reading.then(() => read(1)));
  refresh();
  return { element: html('div', { class: 'list' }, rows, remark, more), refresh };
}

export function preview(text: string): HTMLElement {
  return html('span', { class: 'preview' }, text.slice(0, PREVIEW_CHARACTERS));
}

function rowOf({ seq, role, text }: Original): HTMLElement {
  const heading = [html('code', {}, `#${seq}`), html('span', { class: 'tag' }, role), preview(text)];
  return disclosure('message', heading, () => [longText(text)]);
}
