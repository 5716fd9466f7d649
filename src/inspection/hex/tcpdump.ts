// `tcpdump -X` prints a line about each packet, and then a dump of it that starts with its IP header.
import { readDump } from './dump.js';
import { GrowingBytes, hexError } from './words.js';

const SUMMARY = /^.{0,80}?\bIP6? (?:\(|\S+ > )/;
const ROW = /^\s*0x[\da-f]{4}: /;
const TCP = 6;

/** One TCP segment: who sent it to whom, where it belongs in their stream, and its data. */
function segmentOf(packet: Uint8Array, line: number): { flow: string; sequence: number; data: Uint8Array } | undefined {
  const view = new DataView(packet.buffer, packet.byteOffset, packet.length);
  const version = (packet[0] ?? 0) >> 4;
  if (packet.length < 28 || (version !== 4 && version !== 6))
    throw hexError(line, 'This packet starts with no IP header. Run tcpdump with -X, and not -XX.');
  const isV4 = version === 4;
  if (packet[isV4 ? 9 : 6] !== TCP) return undefined;
  const tcp = isV4 ? (view.getUint8(0) & 15) * 4 : 40;
  const size = isV4 ? view.getUint16(2) : 40 + view.getUint16(4);
  if (packet.length < Math.max(size, tcp + 20))
    throw hexError(line, `This packet has ${packet.length} of its ${size} bytes. Run tcpdump with -s 0.`);
  return {
    flow: [packet.subarray(isV4 ? 12 : 8, isV4 ? 20 : 40), packet.subarray(tcp, tcp + 4)].join(),
    sequence: view.getUint32(tcp + 4),
    data: packet.subarray(tcp + (view.getUint8(tcp + 12) >> 4) * 4, size),
  };
}

/** The data of the TCP packets that tcpdump printed, or nothing if the text is not its output. */
export function readTcpdump(text: string): Uint8Array | undefined {
  const head = text.slice(0, 4096).split('\n');
  if (!head.some((line) => SUMMARY.test(line) && !ROW.test(line))) return undefined;
  const packets: { line: number; rows: string[] }[] = [];
  text.split('\n').forEach((line, index) => {
    if (ROW.test(line)) packets.at(-1)?.rows.push(line);
    else if (/^\S/.test(line) || SUMMARY.test(line))
      packets.push({ line: SUMMARY.test(line) ? index + 1 : 0, rows: [] });
  });
  const bytes = new GrowingBytes();
  const ends = new Map<string, number>();
  for (const { line, rows } of packets.filter((packet) => packet.line > 0)) {
    const segment = segmentOf(readDump(rows.join('\n'), line + 1) ?? new Uint8Array(), line);
    if (!segment?.data.length) continue;
    const { flow, sequence, data } = segment;
    const repeated = ((ends.get(flow) ?? sequence) - sequence) | 0;
    if (repeated < 0) throw hexError(line, `${-repeated} bytes are missing before this packet.`);
    for (const byte of data.subarray(repeated)) bytes.push(byte);
    ends.set(flow, sequence + Math.max(repeated, data.length));
  }
  return bytes.from(0);
}
