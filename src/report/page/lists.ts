import { button, html } from './elements.js';

const BATCH_ROWS = 50;
const BATCH_CHARACTERS = 20_000;

export interface Row {
  key: string;
  render(): Element;
}

export interface List {
  element: HTMLElement;
  /** A row whose key is already shown keeps its element, and so stays open and focused. */
  show(rows: readonly Row[]): void;
}

/** Gives the function that makes `body` hold some rows. It keeps the element of each key that is there already. */
export function keyedRows(body: HTMLElement): List['show'] {
  let shown = new Map<string, Element>();
  return (rows) => {
    const known = shown;
    shown = new Map(rows.map((row) => [row.key, known.get(row.key) ?? row.render()]));
    for (const [key, element] of known) if (!shown.has(key)) element.remove();
    for (const [at, element] of [...shown.values()].entries()) {
      if (body.children[at] !== element) body.insertBefore(element, body.children[at] ?? null);
    }
  };
}

/** Draws a batch of rows into `body`, and more on request. `frame` is what holds `body`, such as its table. */
export function lazyList(body: HTMLElement = html('div'), frame = body): List {
  let all: readonly Row[] = [];
  let limit = BATCH_ROWS;
  const draw = keyedRows(body);
  const more = button('Show more', () => {
    const firstNew = limit;
    limit += BATCH_ROWS;
    show(all);
    body.children[firstNew]?.querySelector<HTMLElement>('summary, button, a')?.focus();
  });

  function show(rows: readonly Row[]): void {
    all = rows;
    draw(rows.slice(0, limit));
    more.hidden = rows.length <= limit;
  }

  return { element: html('div', { class: 'list' }, frame, more), show };
}

/** A message can hold megabytes, which take a browser seconds to lay out. */
export function longText(text: string): HTMLElement {
  const element = html('pre');
  let end = 0;
  const extend = (): void => {
    element.append(text.slice(end, (end += BATCH_CHARACTERS)));
    element.normalize();
    more.hidden = end >= text.length;
  };
  const more = button('Show more text', extend);
  extend();
  return html('div', { class: 'list' }, element, more);
}
