/** In order of worth. `share` weighs a section's claim on the target, and `width` is the room a line starts with. */
export const SECTIONS = {
  user: { heading: 'User:', share: 32, width: 160 },
  summary: { heading: 'Earlier summaries:', share: 40, width: 240 },
  assistant: { heading: 'Assistant:', share: 24, width: 240 },
  changed: { heading: 'Files changed:', share: 18, width: 200 },
  command: { heading: 'Commands, with last outcome:', share: 12, width: 180 },
  error: { heading: 'Errors along the way:', share: 5, width: 200 },
  read: { heading: 'Files read:', share: 4, width: 200 },
  other: { heading: 'Other:', share: 1, width: 120 },
};

export type Kind = keyof typeof SECTIONS;

export const KINDS = Object.keys(SECTIONS) as Kind[];

/** Parts an action from its outcome. */
export const ARROW = ' → ';

/** A candidate line. It holds only what a summary prints, so one that is parsed back is as good as a fresh one. */
export interface Entry {
  kind: Kind;
  seq: number;
  /** Ends the range of a line quoted from a model's summary. */
  last?: number;
  text: string;
  times: number;
}

export function isFailure(entry: Entry): boolean {
  return /^(?:failed|exit -?[1-9])/.test(entry.text.split(ARROW)[1] ?? '');
}
