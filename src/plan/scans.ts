import type { QueuedWork } from '../model/interface.js';
import { remedies } from './remedies.js';
import { replan } from './snapshot.js';
import { decide, queueFor } from './trigger.js';
import type { PlanView } from './view.js';

/** The planner's entry points. Each is a pure function of a view, so it gives one answer inline and in a worker. */
const SCANS = {
  decide,
  replan,
  remedies,
  count: (view: PlanView, keepFrom: number | null): QueuedWork => queueFor(view, keepFrom).count(),
};

export type ScanName = keyof typeof SCANS;
export type ScanArgument<Name extends ScanName> = Parameters<(typeof SCANS)[Name]>[1];
export type ScanResult<Name extends ScanName> = ReturnType<(typeof SCANS)[Name]>;

export function scan<Name extends ScanName>(
  name: Name,
  view: PlanView,
  argument: ScanArgument<Name>,
): ScanResult<Name> {
  return (SCANS[name] as (view: PlanView, argument: ScanArgument<Name>) => ScanResult<Name>)(view, argument);
}
