// `tcpdump -X` prints a line about each packet, and then a dump of it that starts with its IP header.
import type { CaptureFile } from '../captures/conversation.js';
import { readTcpConnections } from '../captures/tcp-connections.js';
import { BARE_IP } from '../captures/tcp-segment.js';
import { GrowingBytes } from '../growing-bytes.js';
import { readDump } from './dump.js';
import { hexError } from './words.js';

const SUMMARY = /^.{0,80}?\bIP6? (?:\(|\S+ > )/;
const ROW = /^\s*0x[\da-f]{4}: /;
const CLOCK = /\b(\d\d):(\d\d):(\d\d\.\d+)/;
const DAY_SECONDS = 86_400;

/** The connections among the packets that tcpdump printed, or nothing if the text is not its output. */
export function readTcpdump(text: string): CaptureFile | undefined {
  const head = text.slice(0, 4096).split('\n');
  if (!head.some((line) => SUMMARY.test(line) && !ROW.test(line))) return undefined;
  const printed: { line: number; summary: string; rows: string[] }[] = [];
  text.split('\n').forEach((line, index) => {
    if (ROW.test(line)) printed.at(-1)?.rows.push(line);
    else if (/^\S/.test(line) || SUMMARY.test(line)) printed.push({ line: index + 1, summary: line, rows: [] });
  });

  const bytes = new GrowingBytes();
  let time = 0;
  const packets = printed
    .filter(({ summary }) => SUMMARY.test(summary))
    .map(({ line, summary, rows }) => {
      const start = bytes.length;
      for (const piece of readDump(rows.join('\n'), line + 1) ?? []) bytes.append(piece.bytes);
      const version = (bytes.from(start)[0] ?? 0) >> 4;
      if (version !== 4 && version !== 6)
        throw hexError(line, 'This packet starts with no IP header. Run tcpdump with -X, and not -XX.');
      const clock = (CLOCK.exec(summary) ?? []).slice(1).reduce((sum, part) => sum * 60 + Number(part), 0);
      // The clock starts again at midnight.
      time = clock + DAY_SECONDS * Math.max(0, Math.round((time - clock) / DAY_SECONDS));
      return { time, start, end: bytes.length };
    });
  return readTcpConnections(bytes.from(0), (_, onPacket) => {
    for (const { time, start, end } of packets) onPacket(BARE_IP, time, start, end);
    return undefined;
  });
}
