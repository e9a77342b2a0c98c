import type { Report } from '../data.js';

export interface View {
  element: HTMLElement;
  /** A live page calls it at each change. It keeps what the reader has opened or chosen. */
  show(report: Report): void;
}

/** Takes the journal to the event of this number. */
export type GoTo = (n: number) => void;
