const existing = (historian, id) => historian.session(id, { create: false });

/** Each takes the engine and `{ id, query, body }`, and resolves with the answer's JSON. The engine checks the input. */
export const ROUTES = {
  'GET /sessions': (historian, { query }) => historian.sessions({ after: query.get('after') ?? undefined }),
  'PUT /sessions/:id': async (historian, { id, body }) => (await historian.session(id, body)).status(),
  'GET /sessions/:id': async (historian, { id }) => (await existing(historian, id)).status(),
  'DELETE /sessions/:id': (historian, { id }) => historian.deleteSession(id),
  'POST /sessions/:id/messages': async (historian, { id, body }) => (await existing(historian, id)).append(body),
  'POST /sessions/:id/compile': async (historian, { id, body }) => (await existing(historian, id)).compile(body),
  'POST /sessions/:id/usage': async (historian, { id, body }) => (await existing(historian, id)).reportUsage(body),
  'POST /sessions/:id/wrapup': async (historian, { id, body }) => (await existing(historian, id)).wrapup(body),
  'GET /sessions/:id/search': async (historian, { id, query }) =>
    (await existing(historian, id)).search(query.get('q')),
};
