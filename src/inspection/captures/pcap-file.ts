// The records of pcap and pcapng files. The libraries for these need Node's streams, and this also runs in a browser.
import { RealmgateError } from '../../wire/index.js';

/** Hears of one captured packet, which is the file's bytes from `start` to `end`. `time` is in seconds. */
export type OnPacket = (linkType: number, time: number, start: number, end: number) => void;

const MICROSECONDS = 0xa1b2c3d4;
const NANOSECONDS = 0xa1b23c4d;
const BYTE_ORDER = 0x1a2b3c4d;
const Block = { section: 0x0a0d0d0a, interface: 1, oldPacket: 2, simplePacket: 3, packet: 6 };
const TIME_RESOLUTION_OPTION = 9;
/** Twice the most that libpcap captures of a packet. A record that claims more is damaged. */
const MAX_PACKET_BYTES = 512 * 1024;

const viewOf = (file: Uint8Array) => new DataView(file.buffer, file.byteOffset, file.length);
const isPcapMagic = (magic: number) => magic === MICROSECONDS || magic === NANOSECONDS;
const cutShort = (at: number) => `The file is cut short, in the record at byte ${at}.`;
const damaged = (at: number) => `The file is damaged at byte ${at}, and what follows was not read.`;

export function isPcap(file: Uint8Array): boolean {
  if (file.length < 12) return false;
  const view = viewOf(file);
  const isNext = view.getUint32(0) === Block.section;
  return [true, false].some((little) =>
    isNext ? view.getUint32(8, little) === BYTE_ORDER : isPcapMagic(view.getUint32(0, little)),
  );
}

function readPcap(view: DataView, onPacket: OnPacket): string | undefined {
  const size = view.byteLength;
  if (size < 24) throw new RealmgateError('invalid', cutShort(0));
  const little = isPcapMagic(view.getUint32(0, true));
  const perSecond = view.getUint32(0, little) === NANOSECONDS ? 1e9 : 1e6;
  const linkType = view.getUint32(20, little) & 0xffff;
  for (let at = 24; at < size;) {
    if (at + 16 > size) return cutShort(at);
    const length = view.getUint32(at + 8, little);
    if (length > MAX_PACKET_BYTES) return damaged(at);
    const end = at + 16 + length;
    const time = view.getUint32(at, little) + view.getUint32(at + 4, little) / perSecond;
    onPacket(linkType, time, at + 16, Math.min(end, size));
    if (end > size) return cutShort(at);
    at = end;
  }
  return undefined;
}

/** How many units of an interface's timestamps make a second, from its options. */
function ticksPerSecond(view: DataView, start: number, end: number, little: boolean): number {
  for (let at = start; at + 5 <= end; at += 4 + ((view.getUint16(at + 2, little) + 3) & ~3)) {
    if (view.getUint16(at, little) !== TIME_RESOLUTION_OPTION) continue;
    const power = view.getUint8(at + 4);
    return power & 0x80 ? 2 ** (power & 0x7f) : 10 ** power;
  }
  return 1e6;
}

function readPcapng(view: DataView, onPacket: OnPacket): string | undefined {
  let interfaces: { linkType: number; perSecond: number }[] = [];
  let little = true;
  let time = 0;
  const u32 = (at: number) => view.getUint32(at, little);
  for (let at = 0; at < view.byteLength;) {
    if (at + 12 > view.byteLength) return cutShort(at);
    const type = u32(at);
    if (type === Block.section) [little, interfaces] = [view.getUint32(at + 8, true) === BYTE_ORDER, []];
    const length = u32(at + 4);
    // A block ends with its length again.
    const end = at + length - 4;
    if (length < 12 || length % 4 > 0) return damaged(at);
    if (end + 4 > view.byteLength) return length > MAX_PACKET_BYTES ? damaged(at) : cutShort(at);
    if (u32(end) !== length) return damaged(at);

    if (type === Block.interface) {
      interfaces.push({
        linkType: view.getUint16(at + 8, little),
        perSecond: ticksPerSecond(view, at + 16, end, little),
      });
    } else if (type === Block.simplePacket) {
      if (!interfaces[0]) return damaged(at);
      onPacket(interfaces[0].linkType, time, at + 12, Math.min(at + 12 + u32(at + 8), end));
    } else if (type === Block.packet || type === Block.oldPacket) {
      const source = interfaces[type === Block.packet ? u32(at + 8) : view.getUint16(at + 8, little)];
      if (!source || length < 32 || at + 28 + u32(at + 20) > end) return damaged(at);
      time = (u32(at + 12) * 2 ** 32 + u32(at + 16)) / source.perSecond;
      onPacket(source.linkType, time, at + 28, at + 28 + u32(at + 20));
    }
    at += length;
  }
  return undefined;
}

/** Goes through the packets of a file that `isPcap`. If it cannot reach the end, it gives the reason. */
export function readPackets(file: Uint8Array, onPacket: OnPacket): string | undefined {
  const view = viewOf(file);
  return view.getUint32(0) === Block.section ? readPcapng(view, onPacket) : readPcap(view, onPacket);
}
