// The inspector's own file: text with one frame a line, as its time, its sender, its framing and its bytes in hex.
import { fromHex, toHex } from '../../packets/index.js';
import { RealmgateError } from '../../wire/index.js';
import { isEntityFrame } from '../entities.js';
import type { CapturedFrame, CapturedFrames } from './capture.js';
import { CAPTURE_FRAMINGS, type Conversation, conversationOf, type Piece } from './conversation.js';

const HEADING = '# Realmgate frames';
const LINE = /^(-|\d+(?:\.\d+)?)\s+(-|client|server)\s+(\S+)\s+(gap|[\da-f]+)$/i;

export const isSavedFrames = (text: string): boolean => text.trimStart().startsWith(HEADING);

/** The lines of a file that holds the frames with these indexes, which must rise. */
export function* savedLines(frames: CapturedFrames, indexes: Iterable<number>): Generator<string> {
  const line = ({ time, from, framing }: CapturedFrame, hex: string) =>
    `${time?.toFixed(6) ?? '-'} ${from ?? '-'} ${framing.replace(/\s/g, '_')} ${hex}\n`;
  const buildsOnOthers = ({ bytes, from, kind }: CapturedFrame) => from !== 'client' && !kind && isEntityFrame(bytes);
  yield `${HEADING}\n`;
  // An entity frame would be read wrongly without those before it, so a gap stands for any that are left out.
  let [next, lacksEntities] = [0, false];
  for (const index of indexes) {
    for (; next < index && !lacksEntities; next++) {
      const left = frames.at(next);
      lacksEntities = left !== undefined && (buildsOnOthers(left) || (left.from !== 'client' && !!left.problem));
    }
    next = index + 1;
    const frame = frames.at(index);
    if (!frame) continue;
    if (lacksEntities && buildsOnOthers(frame)) {
      yield line(frame, 'gap');
      lacksEntities = false;
    }
    yield line(frame, frame.kind === 'gap' ? 'gap' : toHex(frame.bytes));
  }
}

export function readSavedFrames(text: string): Conversation {
  const pieces: Piece[] = [];
  const framings: Conversation['framings'] = {};
  text.split(/\r\n?|\n/).forEach((typed, index) => {
    const line = typed.trim();
    if (line === '' || line.startsWith('#')) return;
    const [, time, side, framing, hex] = LINE.exec(line) ?? [];
    if (hex === undefined || (hex !== 'gap' && hex.length % 2 > 0)) {
      throw new RealmgateError('invalid', `Line ${index + 1} is not a time, a sender, a framing and a frame in hex.`);
    }
    const from = (['client', 'server'] as const).find((name) => name === side);
    framings[from ?? 'unknown'] ??= CAPTURE_FRAMINGS.find((name) => name === framing);
    const [bytes, missing] = hex === 'gap' ? [new Uint8Array(), NaN] : [fromHex(hex), 0];
    pieces.push({ bytes, from, time: time === '-' ? undefined : Number(time), missing });
  });
  return { ...conversationOf(pieces), framings };
}
