import { ConnectionWrapper, Game } from 'realmgate';
import { definePacket, encodeGbk, featherFraming, gbk, linesFraming, t } from 'realmgate/packets';
import { expect, test } from 'vitest';
import { Inbox, joinTcp, tcp } from '../support/clients.ts';
import { channel, createGate, plugin, startGate } from '../support/gate.ts';

const Short = definePacket({ name: 'Short', header: '20', fields: { a: t.u8, b: t.u8, c: t.u8 } });
const Long = definePacket({ name: 'Long', header: '2001', fields: { a: t.u8 } });
const Chat = definePacket({ name: 'Chat', header: '3d2f', fields: { text: gbk() } });
const withGame = (options, init) =>
  startGate({ channels: [channel('one', options)], plugins: [plugin(({ use }) => init(use(Game)))] });

test('a name in place of a packet, or an id in place of a session, is an error', async () => {
  const gate = await startGate({ channels: [channel('one', { protocol: 'feather' })] });
  const live = gate.use(Game).channels.get('one');
  expect(() => live.broadcast('Long', { a: 1 })).toThrow('Expected a packet made by definePacket, not "Long".');
  expect(() => live.broadcast(Long, { a: 1 }, { except: 1 })).toThrow('`except` takes a session');
});

test('a Feather channel handles the longest header that fits, skips filler and never relays', async () => {
  const heard = new Inbox();
  const gate = await withGame({ protocol: 'feather' }, (game) => {
    game.on(Short, (value) => heard.push(['short', value]));
    game.on(Long, (value) => heard.push(['long', value]));
    game.on(Chat, (value, { channel }) => channel.broadcast(Chat, value));
  });
  const [speaker, listener] = [await joinTcp(gate, {}, featherFraming), await joinTcp(gate, {}, featherFraming)];
  speaker.send(
    Buffer.concat([
      Long.encode({ a: 7 }),
      Buffer.of(0),
      Short.encode({ a: 1, b: 2, c: 3 }),
      Chat.encode({ text: '武士' }),
    ]),
  );
  expect(Chat.decode(await listener.frames.next())).toEqual({ text: '武士' });
  expect(heard.all).toEqual([
    ['long', { a: 7 }],
    ['short', { a: 1, b: 2, c: 3 }],
  ]);
});

test('a Feather channel sends notices under its configured header, and none without one', async () => {
  const gate = await startGate({
    channels: [channel('one', { protocol: 'feather', notice_header: 'FE01' }), channel('two', { protocol: 'feather' })],
  });
  const [told, untold] = [
    await joinTcp(gate, {}, featherFraming),
    await joinTcp(gate, { channel: 'two' }, featherFraming),
  ];
  await gate.admin.announce({ message: '维护' });
  const notice = await told.frames.next();
  expect([notice.toString('hex', 1, 3), JSON.parse(notice.subarray(3, -1))]).toEqual([
    'fe01',
    { type: 'announcement', message: '维护' },
  ]);
  await gate.stop();
  await untold.closed;
  expect(untold.frames.all).toEqual([]);
});

test('a channel reads lines and writes Feather through a cipher that a plugin wraps around it', async () => {
  const flip = (bytes) => Uint8Array.from(bytes, (byte) => byte ^ 0x5a);
  class Cipher extends ConnectionWrapper {
    receive = (bytes) => super.receive(flip(bytes));
    write = (bytes) => super.write(flip(bytes));
  }
  const gate = await withGame({ protocol: { in: 'lines', out: 'feather' }, admission: 'open' }, (game) => {
    game.wrap((connection) => new Cipher(connection));
    game.onLine((text, session) => session.send(Chat, { text: `<${text}>` }));
  });
  const client = await tcp((await gate.row('one')).port);
  client.send(flip(encodeGbk('你好\r\nbye\n')));
  const expected = Buffer.concat([Chat.encode({ text: '<你好>' }), Chat.encode({ text: '<bye>' })]);
  expect(Buffer.from(flip(await client.read(expected.length)))).toEqual(expected);
});

test('a plugin adds a protocol with its own framing, greeting and routing', async () => {
  const party = () => ({ framing: linesFraming, greet: (id) => Buffer.from(`hello ${id}\n`), route: () => 'others' });
  const gate = await withGame({ protocol: 'Party', admission: 'open' }, (game) => game.addProtocol('party', party));
  const { port } = await gate.row('one');
  const [first, second] = [await tcp(port), await tcp(port)];
  expect([await first.line(), await second.line()]).toEqual(['hello 1', 'hello 2']);
  first.send('anyone?\n');
  expect(await second.line()).toBe('anyone?');
});

test('a packet of the wrong framing is an error, and a world broadcast passes over such channels', async () => {
  const gate = await startGate({ channels: [channel('one'), channel('two', { protocol: 'feather' })] });
  const client = await joinTcp(gate, { channel: 'two' }, featherFraming);
  expect(() => gate.use(Game).channels.get('one').broadcast(Long, { a: 1 })).toThrow('channel "one" writes darkrift');
  gate.use(Game).broadcast(Long, { a: 1 });
  expect(Long.decode(await client.frames.next())).toEqual({ a: 1 });
});

test('an unknown protocol stops the start, with a suggestion', async () => {
  await expect(createGate({ channels: [channel('one', { protocol: 'fether' })] }).start()).rejects.toThrow(
    'Did you mean "feather"?',
  );
});
