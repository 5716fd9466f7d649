import { ConnectionWrapper, Game } from 'realmgate';
import { expect, test } from 'vitest';
import { frame, joinTcp, textOf } from '../support/clients.ts';
import { plugin, startGate } from '../support/gate.ts';

test('a plugin whose onJoin never saw a session does not hear it leave', async () => {
  const heard = [];
  const listening = (name, onJoin) =>
    plugin(({ use }) => {
      if (onJoin) use(Game).onJoin((session) => (heard.push(`${name} join`), onJoin(session)));
      use(Game).onLeave(() => heard.push(`${name} leave`));
    }, name);
  const plugins = [
    listening('first', () => {}),
    listening('bouncer', (session) => session.close()),
    listening('late', () => {}),
    listening('leave-only'),
  ];
  await (
    await joinTcp(await startGate({ plugins }))
  ).closed;
  expect(heard).toEqual(['first join', 'bouncer join', 'first leave', 'bouncer leave', 'leave-only leave']);
});

test.each(['a trace', "a wrapper's write"])(
  'a broadcast from %s repeats nothing, and spares its exception',
  async (from) => {
    let once;
    const react = () => [once, (once = undefined)][0]?.();
    class Reacting extends ConnectionWrapper {
      write(bytes) {
        super.write(bytes);
        react();
      }
    }
    const reacting = plugin(({ use }) => {
      if (from === 'a trace') use(Game).onJoin((session) => session.trace(react));
      else use(Game).wrap((connection) => new Reacting(connection));
    });
    const gate = await startGate({ plugins: [reacting] });
    const clients = [await joinTcp(gate), await joinTcp(gate), await joinTcp(gate)];
    const channel = gate.use(Game).channels.get('one');
    once = () => {
      channel.broadcastFrame(frame('secret'), { except: channel.sessions.get(3) });
      channel.broadcastFrame(frame('last'));
    };
    channel.broadcastFrame(frame('first'));
    for (const { frames } of clients) await frames.next((one) => textOf(one) === 'last');
    expect(clients.map(({ frames }) => frames.all.map(textOf).join())).toEqual([
      'first,secret,last',
      'first,secret,last',
      'first,last',
    ]);
  },
);
