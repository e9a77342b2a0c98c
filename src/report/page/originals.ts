import { messageOf } from '../../model/errors.js';
import { contains, type Range } from '../../model/range.js';
import { type Original, pageOf } from '../data.js';
import { button, disclosure, html, note } from './elements.js';
import { longText } from './lists.js';

const PREVIEW_CHARACTERS = 200;

export type ReadPage = (page: number) => Promise<Original[]>;

/** The live messages of a range, read a page at a time. */
export function originals(range: Range, readPage: ReadPage): HTMLElement {
  let page = pageOf(range.first);
  const lastPage = pageOf(range.last);
  const rows = html('div');
  const remark = note('');
  const more = button('Show more', () => void extend().then((first) => first?.querySelector('summary')?.focus()));

  /** Resolves with the first new row. */
  async function extend(): Promise<HTMLElement | undefined> {
    let found: HTMLElement[] = [];
    more.hidden = true;
    try {
      // Removals can leave whole pages empty.
      for (; found.length === 0 && page <= lastPage; page++) {
        found = (await readPage(page)).filter(({ seq }) => contains(range, seq)).map(rowOf);
      }
      rows.append(...found);
      remark.textContent = rows.hasChildNodes() ? '' : 'These messages were removed.';
    } catch (error) {
      remark.textContent = `The messages cannot be read: ${messageOf(error)}`;
    }
    more.hidden = page > lastPage;
    return found[0];
  }

  void extend();
  return html('div', { class: 'list' }, rows, remark, more);
}

export function preview(text: string): HTMLElement {
  return html('span', { class: 'preview' }, text.slice(0, PREVIEW_CHARACTERS));
}

function rowOf({ seq, role, text }: Original): HTMLElement {
  const heading = [html('code', {}, `#${seq}`), html('span', { class: 'tag' }, role), preview(text)];
  return disclosure('message', heading, () => [longText(text)]);
}
