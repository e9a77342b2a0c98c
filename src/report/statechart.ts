import type { AnyStateNode, AnyTransitionDefinition } from 'xstate';
import { cycleMachine } from '../../machines/cycle.js';
import type { CycleState } from '../model/events.js';
import type { Edge, Statechart } from './data.js';

/** The cycle's states, and one edge for all the transitions between two of them. */
export function statechart(): Statechart {
  const nodes: AnyStateNode[] = Object.values(cycleMachine.states);
  return {
    initial: nameOf(cycleMachine.root.initial.target[0]!),
    states: nodes.map(nameOf),
    edges: nodes.flatMap(edgesFrom),
  };
}

function nameOf(node: AnyStateNode): CycleState {
  return node.key as CycleState;
}

function edgesFrom(node: AnyStateNode): Edge[] {
  const conditions = new Map<CycleState, string[]>();
  for (const rivals of [node.always ?? [], ...node.transitions.values()]) {
    for (const transition of rivals) {
      for (const to of transition.target?.map(nameOf) ?? []) {
        conditions.set(to, [...(conditions.get(to) ?? []), conditionOf(transition)]);
      }
    }
  }
  return Array.from(conditions, ([to, all]) => ({ from: nameOf(node), to, when: all.join(', ') }));
}

function conditionOf({ guard, eventType }: AnyTransitionDefinition): string {
  if (typeof guard === 'string') return guard;
  const [, kind, delay] = eventType.split('.');
  if (kind === 'after') return `after ${delay}`;
  if (kind === 'done') return 'otherwise';
  return kind ?? eventType;
}
