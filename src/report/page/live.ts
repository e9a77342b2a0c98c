import { messageOf } from '../../model/errors.js';

const POLL_MS = 2_000;
const NOT_MODIFIED = 304;

async function get(path: string, headers: Record<string, string> = {}): Promise<Response> {
  const response = await fetch(path, { headers }).catch(() => {
    throw new Error('the inspector does not answer; start it again and open its new address');
  });
  if (!response.ok && response.status !== NOT_MODIFIED) throw new Error(await response.text());
  return response;
}

export async function fetchJson<Value>(path: string): Promise<Value> {
  return (await (await get(path)).json()) as Value;
}

/** Shows what is at `path`, and again whenever it changes. `status` says whether that still works. */
export async function follow<Value>(
  path: string,
  view: { show(value: Value): void },
  status: HTMLElement,
): Promise<never> {
  let etag = '';
  const say = (text: string, isFault: boolean): void => {
    // A screen reader would repeat it at every poll.
    if (status.textContent !== text) status.textContent = text;
    status.classList.toggle('fault', isFault);
  };
  for (;;) {
    try {
      if (!document.hidden || etag === '') {
        const response = await get(path, { 'if-none-match': etag });
        if (response.ok) view.show((await response.json()) as Value);
        etag = response.headers.get('etag') ?? '';
        say('Live', false);
      }
    } catch (error) {
      say(`Not live: ${messageOf(error)}`, true);
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
