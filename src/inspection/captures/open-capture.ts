// Tells what kind of capture a file or a pasted text is, and reads it.
import { toHex } from '../../packets/index.js';
import { decodeText, hasByteOrderMark } from '../../text-files/index.js';
import { RealmgateError } from '../../wire/index.js';
import { parseHex } from '../hex.js';
import { type CaptureFile, conversationOf } from './conversation.js';
import { isPcap } from './pcap-file.js';
import { isSavedFrames, readSavedFrames } from './saved-frames.js';
import { readTcpConnections } from './tcp-connections.js';

/** A DarkRift frame of 65,279 or 65,534 bytes starts like a byte-order mark. */
const LIKE_A_MARK = /^(?:fffe|feff)0000/;
/** Files that are opened by mistake, by their first bytes. */
const NO_CAPTURES: [RegExp, string][] = [
  [/^504b0304/, 'a spreadsheet or a zip file. Save a table as CSV, and unpack a capture'],
  [/^d0cf11e0a1b11ae1/, 'an Office document. Save a table as CSV'],
  [/^(?:1f8b08|28b52ffd|377abcaf271c|526172211a07)/, 'compressed. Unpack it first'],
  [/^(?:89504e470d0a|ffd8ffe|255044462d)/, 'a picture or a PDF, and no capture'],
];

export const captureOfText = (text: string): CaptureFile =>
  isSavedFrames(text) ? { conversations: [readSavedFrames(text)] } : parseHex(text);

export function captureOfFile(file: Uint8Array): CaptureFile {
  if (isPcap(file)) return readTcpConnections(file);
  const head = toHex(file.subarray(0, 8));
  const mistake = NO_CAPTURES.find(([start]) => start.test(head));
  if (mistake) throw new RealmgateError('invalid', `This is ${mistake[1]}.`);
  // Frames of either framing hold a 00, as does no text but UTF-16.
  const isText = !file.includes(0) || (hasByteOrderMark(file) && !LIKE_A_MARK.test(head));
  // Hex is ASCII in every code page, so only comments and a dump's column of text can be misread.
  if (isText) return captureOfText(decodeText(file, { file: 'The hex', isLenient: true }));
  return { conversations: [conversationOf([{ bytes: file }])] };
}
