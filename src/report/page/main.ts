import type { SessionPage } from '../../model/interface.js';
import { type Original, type Report, SLOTS } from '../data.js';
import { html } from './elements.js';
import { fetchJson, follow } from './live.js';
import { sessionList } from './session-list.js';
import { sessionView } from './session-view.js';

async function embedded<Value>(id: string): Promise<Value> {
  const binary = atob(document.getElementById(id)!.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  const json = new Response(bytes).body!.pipeThrough(new DecompressionStream('gzip'));
  return (await new Response(json).json()) as Value;
}

function mount(content: HTMLElement, ...bar: HTMLElement[]): void {
  document.body.append(html('header', {}, html('strong', {}, 'Historian'), ...bar), content);
}

function openFile(report: Report): void {
  const view = sessionView((page) => embedded<Original[]>(SLOTS.originals(page)));
  mount(view.element);
  view.show(report);
}

function openLive(query: URLSearchParams): void {
  const status = html('span', { class: 'connection', role: 'status' });
  const home = html('a', { href: '.' }, 'All sessions');
  if (query.has('session')) {
    const view = sessionView((page) => fetchJson(`originals?${query.toString()}&page=${page}`));
    mount(view.element, home, status);
    void follow<Report>(`report?${query.toString()}`, view, status);
  } else {
    const list = sessionList();
    mount(list.element, home, status);
    void follow<SessionPage>(`sessions?${query.toString()}`, list, status);
  }
}

if (document.getElementById(SLOTS.report)) void embedded<Report>(SLOTS.report).then(openFile);
else openLive(new URLSearchParams(location.search));
