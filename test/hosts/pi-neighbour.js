/** Another extension. It adds a note to each request, and gives RPC mode what `/tree` is in the terminal. */
export default function neighbour(pi) {
  pi.registerCommand('go', { handler: (entryId, context) => context.navigateTree(entryId) });
  pi.registerFlag('note', { type: 'string' });
  pi.on('context', ({ messages }) => {
    const content = pi.getFlag('note');
    return content && { messages: [...messages, { role: 'user', content, timestamp: 1 }] };
  });
}
