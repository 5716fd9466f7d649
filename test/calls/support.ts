import { Declined, Game } from 'realmgate';
import { defineCall, t } from 'realmgate/packets';
import { plugin } from '../support/gate.ts';

export const Ask = defineCall({
  name: 'Ask',
  tag: 2,
  subject: 0x1234,
  request: { text: t.string },
  reply: { text: t.string },
});
export const Poke = defineCall({ name: 'Poke', tag: 2, subject: 2 });

/** A plugin that gives `Game` to a function. */
export const withGame = (setUp, name) => plugin(({ use }) => void setUp(use(Game)), name);

/** Answers `Ask` as its text says. `ran` lists the texts, and `release()` lets those that begin with `wait` go on. */
export function asking() {
  const [ran, waiting] = [[], []];
  const answer = ({ text }, session) => {
    ran.push(text);
    if (text === 'decline') throw new Declined('sold_out', '卖完了 "sorry"');
    if (text === 'throw') throw new Error('a secret');
    if (text === 'misfit') return { text: 7 };
    if (text === 'move') return session.transfer('two').then(() => ({ text: 'moving' }));
    if (text === 'where') return { text: session.channel.id };
    if (text.startsWith('wait')) return new Promise((resolve) => waiting.push(() => resolve({ text })));
    return { text };
  };
  const release = () => waiting.splice(0).forEach((goOn) => goOn());
  return { ran, release, plugins: [withGame((game) => game.on(Ask, answer))] };
}

/** The reply, or the code of the `Declined`. */
export const outcomeOf = (call) =>
  call.catch((error) => (error instanceof Declined ? error.code : Promise.reject(error)));
