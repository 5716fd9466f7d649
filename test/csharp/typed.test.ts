import { describe, expect, test } from 'vitest';
import { Game } from 'realmgate';
import { catalogOf, definePacket, gbk, generateCsharp, t } from 'realmgate/packets';
import { plugin, startGate } from '../support/gate.js';
import { compile, fixture, hasMono, run } from '../support/mono.js';

const text = { text: t.string };
const Ask = definePacket({ name: 'Ask', tag: 1, subject: 0 });
const Said = definePacket({ name: 'Said', tag: 1, subject: 2, sentBy: 'server', fields: text });
const others = [
  { name: 'Say', tag: 1, subject: 1, fields: text },
  { name: 'Big', header: '01', fields: { data: t.bytes('rest') } },
  { name: 'Quest', tag: 3, subject: 0, fields: { id: t.u8 }, variants: { clear: {}, done: { level: t.u8 } } },
  {
    name: 'Move',
    tag: 2,
    subject: 0,
    fields: { path: t.array(t.i24, t.u8), pets: t.array(t.struct({ name: t.string })), key: t.bytes(2), name: gbk(4) },
  },
].map((declaration) => definePacket(declaration));

async function play(part) {
  // The server does not know Said, so it relays a client's forgery of one.
  const answer = (_, session) => session.sendFrame(Said.encode({ text: 'hello' }));
  const gate = await startGate({ plugins: [plugin(({ use }) => use(Game).on(Ask, answer))] });
  const program = await compile(fixture('Typed.cs'), generateCsharp(catalogOf([Ask, Said, ...others])));
  return run(program, [gate.url, part]).exited;
}

describe.skipIf(!hasMono)('typed packets in C#', () => {
  test("reach every handler in order, past another's exception, a forgery and a lie", async () => {
    expect(await play('handlers')).toEqual([
      'one from 1',
      'thrown at one',
      'two from 1',
      'done 3 9',
      'clear 4',
      'A frame from session 1 was dropped. Say.text claims a length of 100, with 3 bytes left.',
      'the server said hello',
    ]);
  });

  test('name the field that does not fit', async () => {
    expect(await play('misfits')).toEqual([
      'Move.path[1] must be a whole number from -8388608 to 8388607, not 8388608.',
      'Move.path has a length of 256, but its count holds at most 255.',
      'Move.pets[0].name holds half of a surrogate pair, which UTF-8 lacks.',
      'Move.pets must be an array, not null.',
      'Move.pets[1].name must be text, not null.',
      'Move.key must have a length of 2, not 3.',
      'Move.name holds U+1F409, which GBK lacks.',
      'Move.name takes 6 bytes in GBK, but has room for 4.',
      'Said is sent only by the server.',
      "Big is a Feather packet, and this client's Framing is DarkRift.",
      'Big takes 70002 bytes, but a Feather frame holds at most 65534.',
      'Move.pets claims a length of 2147483647, with 0 bytes left.',
      'Move has tag 2 and subject 0, which the frame does not.',
      'The frame has 2 bytes, which is not what its own size says.',
      expect.stringContaining('but got "localhost:44500"'),
      expect.stringContaining('SHA-256 fingerprint of 64 hex digits'),
    ]);
  });

  test("are sent and polled with no garbage for each frame on the game's thread", async () => {
    expect(await play('garbage')).toEqual(['0']);
  });
});
