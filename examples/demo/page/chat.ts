// A line is a call, so the page knows what became of it. One that failed stays until it is sent again or dismissed.
import { Declined, type Client } from 'realmgate/client';
import { LONGEST_LINE, Said, Say, Walker } from '../world.js';
import { blur, button, find, make, part } from './dom.js';
import { colourOf, type View } from './view.js';

const MOST_LINES = 6;

/** Only players' lines go here, each behind its speaker's colour. The server's own words are in notices.ts. */
function addLine(by: number, name: string, text: string): HTMLElement {
  const line = make('li', make('bdi', name), ' ', text);
  line.style.setProperty('--colour', colourOf(by));
  line.onanimationend = () => line.remove();
  part('lines').append(line);
  return line;
}

/** The style sheet fades a line out some seconds after this. */
function markSent(line: HTMLElement): void {
  line.className = 'sent';
  for (const old of [...document.querySelectorAll('#lines .sent')].slice(0, -MOST_LINES)) old.remove();
}

export function startChat(client: Client, view: View): void {
  const input = Object.assign(find('chat', HTMLInputElement), { maxLength: LONGEST_LINE });

  async function say(text: string): Promise<void> {
    const [{ id, name } = { id: 0, name: 'You' }] = client.entities.mine(Walker);
    const line = addLine(id, name, text);
    line.className = 'sending';
    try {
      await client.call(Say, { text });
      markSent(line);
      view.bubble(id, text);
    } catch (error) {
      if (!(error instanceof Declined)) throw error;
      const isUnknown = error.code === 'dropped' || error.code === 'timeout';
      const why = isUnknown ? 'This may not have been sent.' : `Not sent. ${error.message}`;
      const dismiss = () => line.remove();
      const again = () => (dismiss(), say(text));
      line.className = 'failed';
      line.append(make('small', why, button(again, 'Send again'), button(dismiss, 'Dismiss')));
    }
  }

  client.on(Said, ({ by, name, text }) => {
    markSent(addLine(by, name, text));
    view.bubble(by, text);
  });
  part('chat-form').onsubmit = (event) => {
    event.preventDefault();
    if (input.value.trim()) void say(input.value.trim());
    input.value = '';
    blur();
  };
  addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.target !== document.body) return;
    event.preventDefault();
    input.focus();
  });
}
