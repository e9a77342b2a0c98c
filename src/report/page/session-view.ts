import { cycleView } from './cycle-view.js';
import { html } from './elements.js';
import { noopsView } from './noops-view.js';
import type { ReadPage } from './originals.js';
import { overview } from './overview.js';
import { tokensView } from './tokens-view.js';
import { treeView } from './tree-view.js';
import type { View } from './view.js';

export function sessionView(readPage: ReadPage): View {
  const cycle = cycleView();
  const views = [overview(), tokensView(cycle.goTo), cycle, treeView(readPage), noopsView(cycle.goTo)];
  const element = html('main', { hidden: '' }, ...views.map((view) => view.element));
  return {
    element,
    show(report) {
      document.title = `${report.id} · Historian`;
      element.hidden = false;
      for (const view of views) view.show(report);
    },
  };
}
