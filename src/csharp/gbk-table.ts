import { decodeGbk, encodeGbk } from '../packets/index.js';
import { GBK_CLASS, RUNTIME } from './code.js';
import { block } from './text.js';

const LINE = /.{1,4000}/g;

/** 0 for what the server's codec refuses. */
function unlessRefused(convert: () => number): number {
  try {
    return convert();
  } catch {
    return 0;
  }
}

/** The server's own GBK, in the form that the runtime's GbkCodec describes. */
function tableWords(): number[] {
  const words: number[] = [];
  const codes = new Map<number, number>();
  for (let lead = 0x81; lead < 0xff; lead++) {
    for (let trail = 0x40; trail < 0xff; trail++) {
      const character = unlessRefused(() => decodeGbk(Uint8Array.of(lead, trail)).charCodeAt(0));
      words.push(character);
      if (character > 0) codes.set(character, (lead << 8) | trail);
    }
  }
  for (const [character, last] of codes) {
    const code = unlessRefused(() =>
      encodeGbk(String.fromCharCode(character)).reduce((sum, byte) => (sum << 8) | byte),
    );
    if (code !== last) words.push(character, code);
  }
  return words;
}

/** The class that holds the table. It is 64 KB of source, so only packets with GBK text get it. */
export function gbkClass(): string[] {
  const bytes = tableWords().map((word) => String.fromCharCode(word & 0xff, word >> 8));
  const lines = btoa(bytes.join('')).match(LINE) ?? [];
  return block(`static class ${GBK_CLASS}`, [
    `public static readonly ${RUNTIME}.GbkCodec Codec = new ${RUNTIME}.GbkCodec(`,
    ...lines.map((line, index) => `    "${line}"${index + 1 < lines.length ? ' +' : ');'}`),
  ]);
}
