import { load } from '../package/index.js';
import { RealmgateError } from '../wire/index.js';

export interface TextFile {
  /** Its name, for a refusal. */
  file: string;
  /** Counts only if the file has no byte-order mark. Left out: UTF-8. */
  encoding?: string;
  /** Ends a refusal, and says how to name this kind of file's encoding. */
  advice: string;
}

export function decodeText(bytes: Uint8Array, { file, encoding, advice }: TextFile): string {
  const text = load('@exodus/bytes/encoding.js').legacyHookDecode(bytes, encoding);
  // Bytes that the encoding lacks become U+FFFD, and no text file holds a zero.
  const at = text.search(/[\0\uFFFD]/);
  if (at < 0) return text;
  const line = text.slice(0, at).split('\n').length;
  throw new RealmgateError('invalid', `${file}, line ${line}: It is not ${encoding ?? 'UTF-8'} text. ${advice}`);
}

/** Whether `decodeText` knows an encoding by this name, such as `gbk` or `windows-1252`. */
export const isEncoding = (name: string): boolean => load('@exodus/bytes/encoding.js').normalizeEncoding(name) !== null;
