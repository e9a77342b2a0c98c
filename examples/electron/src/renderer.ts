import type { Message, Session } from 'historian-engine';
import { connectHistorian, describeEvent } from 'historian-engine/remote/client';

/** The preload script provides it. */
declare function reply(messages: Message[]): Promise<string>;

const history = document.querySelector('ol')!;
const form = document.querySelector('form')!;
const input = document.querySelector('input')!;
const status = document.querySelector('output')!;

function show({ role, content }: Message): void {
  const text = typeof content === 'string' ? content : JSON.stringify(content);
  history.append(Object.assign(document.createElement('li'), { textContent: `${role}: ${text}` }));
}

function report(error: Error): void {
  status.value = error.message;
}

async function say(session: Session, message: Message): Promise<void> {
  await session.append([message]);
  show(message);
}

async function takeTurn(session: Session, prompt: string): Promise<void> {
  await say(session, { role: 'user', content: prompt });
  const { messages } = await session.compile();
  await say(session, { role: 'assistant', content: await reply(messages) });
}

async function chat(session: Session): Promise<void> {
  const { lastSeq } = await session.status();
  for (const message of await session.messages({ first: Math.max(1, lastSeq - 99) })) show(message);
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    input.disabled = true;
    takeTurn(session, input.value)
      .then(() => form.reset(), report)
      .finally(() => {
        input.disabled = false;
        input.focus();
      });
  });
  input.disabled = false;
}

window.addEventListener('message', ({ source, data, ports: [port] }) => {
  if (source !== window || data !== 'historian-port') return;
  const historian = connectHistorian(port);
  historian.on((event) => (status.value = describeEvent(event)));
  void historian.disconnected.then(report);
  historian.session('chat', { contextLimit: 128_000 }).then(chat).catch(report);
});
