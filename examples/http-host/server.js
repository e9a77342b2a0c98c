import { createServer } from 'node:http';
import { ROUTES } from './routes.js';

const MOST_BODY_BYTES = 16 * 2 ** 20;

const STATUS_OF_CODE = {
  'invalid-input': 400,
  forbidden: 403,
  'no-route': 404,
  'session-not-found': 404,
  'id-conflict': 409,
  'too-large': 413,
  'over-budget': 422,
  overloaded: 429,
  closed: 503,
  disconnected: 503,
};

const refusal = (code, message) => Object.assign(new Error(message), { code });

/** Any web page can send requests to loopback. Its own come with an origin, or with its own name as the host. */
function requireLocal({ headers: { origin, host = '' } }) {
  if (origin !== undefined || !/^(?:127\.0\.0\.1|localhost)(?::\d+)?$/.test(host))
    throw refusal('forbidden', 'this host serves local programs only');
}

async function textOf(request) {
  const pieces = [];
  let bytes = 0;
  // A body that is too large is still read to its end, so that its sender gets the answer.
  for await (const piece of request) if ((bytes += piece.length) <= MOST_BODY_BYTES) pieces.push(piece);
  if (bytes > MOST_BODY_BYTES) throw refusal('too-large', `a body may have ${MOST_BODY_BYTES} bytes`);
  return Buffer.concat(pieces).toString();
}

function parse({ method, url }, text) {
  try {
    const { pathname, searchParams: query } = new URL(url, 'http://localhost');
    const [, collection, id, ...rest] = pathname.split('/');
    const route = [`${method} `, collection, id && ':id', ...rest].filter(Boolean).join('/');
    return { route, id: id && decodeURIComponent(id), query, body: text ? JSON.parse(text) : undefined };
  } catch (error) {
    throw refusal('invalid-input', error.message);
  }
}

function streamEvents(historian, id, response) {
  const unsubscribe = historian.on((event) => {
    if (event.session === id) response.write(`data: ${JSON.stringify(event)}\n\n`);
  });
  response.on('close', unsubscribe);
  response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
}

function send(response, status, value = null) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

async function respond(historian, request, response) {
  requireLocal(request);
  const { route, ...input } = parse(request, await textOf(request));
  if (route === 'GET /sessions/:id/events') return streamEvents(historian, input.id, response);
  if (!ROUTES[route]) throw refusal('no-route', `there is no ${route}`);
  send(response, 200, await ROUTES[route](historian, input));
}

export function serverOf(historian) {
  return createServer((request, response) => {
    respond(historian, request, response).catch((error) =>
      send(response, STATUS_OF_CODE[error.code] ?? 500, { ...error, message: error.message }),
    );
  });
}
