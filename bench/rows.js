/** A figure beside the one that it is held against. It is met if their ratio is at most, or at least, the bound. */
export function against(name, value, unit, floor, { atMost = Infinity, atLeast = 0 } = {}) {
  const ratio = value / floor.value;
  const target = atLeast > 0 ? `≥ ${atLeast}×` : atMost < Infinity ? `≤ ${atMost}×` : undefined;
  return { name, value, unit, floor, ratio, target, isMet: target && ratio <= atMost && ratio >= atLeast };
}

export function under(name, value, unit, most) {
  return { name, value, unit, target: `< ${most}`, isMet: value < most };
}

const figure = (value) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

export function describeRow({ name, value, unit, floor, ratio, target, isMet }) {
  const beside = floor ? `; ${figure(ratio)}× ${floor.name} (${figure(floor.value)})` : '';
  const verdict = isMet === undefined ? '' : isMet ? 'met' : 'MISSED';
  return `${verdict.padEnd(7)}${name}: ${figure(value)} ${unit}${beside}${target ? `; target ${target}` : ''}`;
}
