import type { Json, Message } from '../../index.js';

const LOG_LINES = 700;
const FUNCTIONS_IN_A_MODULE = 32;
const MODULES = [
  'cart',
  'tax',
  'discount',
  'shipping',
  'invoice',
  'refund',
  'ledger',
  'payout',
  'receipt',
  'report',
  'quote',
  'wallet',
  'coupon',
  'credit',
  'price',
  'fee',
  'tip',
  'budget',
  'balance',
  'deposit',
  'rebate',
  'voucher',
  'billing',
  'export',
];

export const LONG_TASK = 'Now move every module from floats to integer cents. Keep the public API as it is.';

/** No person typed it, so it leaves the live prompt, and the lift of its floor, in place. */
export const NOTICE: Message = { role: 'user', synthetic: true, content: '[watcher] Rebuilt with no errors.' };

/** A coding session: a short task with one huge test log, then one prompt that takes many steps. */
export function conversation(): Message[] {
  let calls = 0;
  const step = (thought: string, name: string, input: Json, output: string, isError = false): Message[] => {
    const id = `call_${++calls}`;
    const call = { type: 'tool_call', id, name, input } as const;
    return [
      { role: 'assistant', content: thought ? [{ type: 'text', text: thought }, call] : [call] },
      { role: 'tool', content: [{ type: 'tool_result', callId: id, content: output, isError }] },
    ];
  };
  const edit = (thought: string, path: string): Message[] => step(thought, 'edit', { path }, 'Applied.');

  return [
    { role: 'system', content: 'You are a coding agent. You work in the checkout of a web shop.' },
    { role: 'user', content: 'Some invoices are off by one cent. Find out why, and fix it.' },
    ...step('', 'bash', { command: 'npm test -- --verbose' }, testLog(), true),
    ...step('', 'read', { path: 'src/total.ts' }, sourceOf('total')),
    ...edit('Each line is rounded before the sum, so the errors add up.', 'src/total.ts'),
    ...step('', 'bash', { command: 'npm test' }, `${LOG_LINES} passed`),
    { role: 'assistant', content: 'Fixed: src/total.ts now rounds once, after the sum.' },
    { role: 'user', content: LONG_TASK },
    ...MODULES.flatMap((name, at) => [
      ...step('', 'read', { path: `src/${name}.ts` }, sourceOf(name)),
      ...edit(at === 0 ? 'Amounts stay in cents inside, because only the API needs decimals.' : '', `src/${name}.ts`),
    ]),
    ...step('', 'bash', { command: 'npm test' }, `${LOG_LINES} passed`),
    { role: 'assistant', content: `All ${MODULES.length} modules now use integer cents, and the tests pass.` },
  ];
}

function testLog(): string {
  const passes = Array.from(
    { length: LOG_LINES - 1 },
    (_, at) => `ok ${at + 1} - test/${MODULES[at % MODULES.length]}.test.ts > prices order ${1000 + at} (${at % 9} ms)`,
  );
  const failure = 'AssertionError: expected 59.97 to be 59.98 (src/total.ts:41)';
  return [...passes, failure, `${LOG_LINES - 1} passed, 1 failed`].join('\n');
}

function sourceOf(name: string): string {
  return Array.from({ length: FUNCTIONS_IN_A_MODULE }, (_, at) =>
    [
      `export function ${name}Rule${at}(order: Order): number {`,
      `  const amount = order.lines.reduce((sum, line) => sum + round(line.price * line.count), 0);`,
      `  return amount * RATES[${at}];`,
      '}',
    ].join('\n'),
  ).join('\n\n');
}
