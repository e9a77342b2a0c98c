import type { SessionPage } from '../../model/interface.js';
import { type Original, type Report, SLOTS } from '../data.js';
import { html } from './elements.js';
import { fetchJson, follow } from './live.js';
import { sessionList } from './session-list.js';
import { sessionView } from './session-view.js';

function embedded<Value>(id: string): Value | undefined {
  const text = document.getElementById(id)?.textContent;
  return text ? (JSON.parse(text) as Value) : undefined;
}

function mount(content: HTMLElement, ...bar: HTMLElement[]): void {
  document.body.append(html('header', {}, html('strong', {}, 'Historian'), ...bar), content);
}

function openFile(report: Report): void {
  const view = sessionView(async (page) => embedded<Original[]>(SLOTS.originals(page)) ?? []);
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

const report = embedded<Report>(SLOTS.report);
if (report) openFile(report);
else openLive(new URLSearchParams(location.search));
