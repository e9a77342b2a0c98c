type Child = Node | string;
type Attributes = Record<string, string | number>;

function filled<Made extends Element>(element: Made, attributes: Attributes, children: Child[]): Made {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** A string child becomes a text node, so nothing that a session holds is ever parsed as markup. */
export function html<Name extends keyof HTMLElementTagNameMap>(
  name: Name,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Name] {
  return filled(document.createElement(name), attributes, children);
}

export function svg(name: keyof SVGElementTagNameMap, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return filled(document.createElementNS('http://www.w3.org/2000/svg', name), attributes, children);
}

export function button(label: string, onClick: () => void): HTMLButtonElement {
  const element = html('button', { type: 'button' }, label);
  element.addEventListener('click', onClick);
  return element;
}

export function note(text: string): HTMLElement {
  return html('p', { class: 'note' }, text);
}

export function section(title: string, ...children: Child[]): HTMLElement {
  return html('section', { 'aria-label': title }, html('h2', {}, title), ...children);
}

export function tableHead(titles: readonly string[]): HTMLElement {
  return html('thead', {}, html('tr', {}, ...titles.map((title) => html('th', { scope: 'col' }, title))));
}

export function tableRow(cells: readonly Child[]): HTMLElement {
  return html('tr', {}, ...cells.map((cell) => html('td', {}, cell)));
}

/** Its body is made each time it opens, so a closed one costs nothing and a reopened one is current. */
export function disclosure(kind: string, heading: Child[], body: () => Child[]): HTMLDetailsElement {
  const content = html('div', { class: 'content' });
  const details = html('details', { class: kind }, html('summary', {}, ...heading), content);
  details.addEventListener('toggle', () => content.replaceChildren(...(details.open ? body() : [])));
  return details;
}
