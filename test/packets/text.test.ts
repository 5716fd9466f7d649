import { isUtf8 } from 'node:buffer';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { darkrift, darkriftFrame, decodeGbk, definePacket, encodeGbk, t } from 'realmgate/packets';
import { hex } from './bytes.js';

const Text = definePacket({ name: 'Text', tag: 1, subject: 1, fields: { text: t.string, after: t.u16 } });
// What follows the text looks like more of it, so that reading too far shows.
const bodyOf = (utf8) => [
  ...(utf8.length < 0x80 ? [utf8.length] : [utf8.length | 0x80, utf8.length >> 7]),
  ...utf8,
  0xa0,
  0xa0,
];

test('text of any length and script has the bytes that Node gives it', () => {
  const texts = fc.oneof(
    ...['binary-ascii', 'binary', 'grapheme'].map((unit) => fc.string({ unit, maxLength: 70, size: 'max' })),
  );
  const property = fc.property(texts, (text) => {
    const frame = Text.encode({ text, after: 0xa0a0 });
    expect(hex(darkrift.body(frame))).toBe(hex(bodyOf(Buffer.from(text))));
    expect(Text.decode(frame).text).toBe(text);
  });
  fc.assert(property, { seed: 45, numRuns: 2000 });
});

test('bytes are accepted exactly when they are UTF-8', () => {
  const edges = [
    0, 0x7f, 0x80, 0x8f, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf4, 0xff,
  ];
  const longer = (runs) => runs.flatMap((run) => edges.map((byte) => [...run, byte]));
  const singles = longer([[]]);
  const wrong = [...singles, ...longer(singles), ...longer(longer(singles))].flatMap((run) =>
    ['', '世界世界世界', '\ufeff\ufffd'.repeat(40)].flatMap((before) => {
      const utf8 = Buffer.from([...Buffer.from(before), ...run]);
      const text = Text.tryDecode(darkriftFrame({ tag: 1, subject: 1 }, Uint8Array.from(bodyOf(utf8))))?.text;
      return text === (isUtf8(utf8) ? utf8.toString() : undefined) ? [] : [hex(utf8)];
    }),
  );
  expect(wrong).toEqual([]);
});

test.each([0, 40])('half of a surrogate pair is refused after %i characters', (count) => {
  expect(() => Text.encode({ text: `${'a'.repeat(count)}\ud83d`, after: 0 })).toThrow('half of a surrogate pair');
});

test('no character becomes another in GBK', () => {
  const characters = Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code));
  const back = characters.map((character) => decodeGbk(encodeGbk(character, { replacement: '' })));
  expect(characters.filter((character, code) => back[code] !== character && back[code] !== '')).toEqual([]);
  expect(back.join('').length).toBeGreaterThan(21_000);
});
