// A file's bytes as text. Its byte-order mark says how it is encoded. With none, it is UTF-8 or what the user names.
import { getBOMEncoding, legacyHookDecode, normalizeEncoding } from '@exodus/bytes/encoding-browser.js';
import { RealmgateError } from '../wire/index.js';

export interface TextFile {
  /** Its name, for a refusal. */
  file: string;
  /** Counts only if the file has no byte-order mark. Left out: UTF-8. */
  encoding?: string;
  /** Ends a refusal, and says how to name this kind of file's encoding. */
  advice?: string;
  /** Keeps U+FFFD for bytes that the encoding lacks. It is for files with parts that nobody reads, such as comments. */
  isLenient?: boolean;
}

export function decodeText(bytes: Uint8Array, { file, encoding, advice, isLenient }: TextFile): string {
  const text = legacyHookDecode(bytes, encoding);
  const at = text.search(isLenient ? /\0/ : /[\0\uFFFD]/);
  if (at < 0) return text;
  const line = text.slice(0, at).split(/\r\n?|\n/).length;
  const place = `${file}, line ${line}`;
  if (text[at] === '\0') {
    const cause = 'It has a zero byte, so it is no text, or is UTF-16 with no byte-order mark. Save it as UTF-8.';
    throw new RealmgateError('invalid', `${place}: ${cause}`);
  }
  const marked = getBOMEncoding(bytes)?.toUpperCase();
  const remedy = (marked ? undefined : advice) ?? 'Save it as UTF-8.';
  throw new RealmgateError('invalid', `${place}: It is not ${marked ?? encoding ?? 'UTF-8'} text. ${remedy}`);
}

/** For a file too large to hold at once. Unlike `decodeText`, it lets through a U+FFFD that the file really holds. */
export async function* decodeChunks(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let decoder;
  for await (const chunk of chunks) {
    decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8', { fatal: true });
    yield decoder.decode(chunk, { stream: true });
  }
  yield decoder?.decode() ?? '';
}

export const hasByteOrderMark = (bytes: Uint8Array): boolean => getBOMEncoding(bytes) !== null;

/** What is wrong with the name of an encoding, if `decodeText` does not know it. */
export const faultOfEncoding = (name: string): string | undefined =>
  (normalizeEncoding(name) ?? 'replacement') === 'replacement'
    ? `names the unknown encoding "${name}". Some known ones are gbk, big5, euc-kr, shift_jis and windows-1252.`
    : undefined;
