// Captures with the faults that loopback does not have.

export const FLAGS = { fin: 1, syn: 2, reset: 4, ack: 16 };

/** An Ethernet frame. `from` is 'client' or 'server'. */
export function packetOf({ from, sequence, data = '', flags = FLAGS.ack, port = 50_000, isV6 = false, link = '' }) {
  const body = typeof data === 'string' ? Buffer.from(data, 'hex') : data;
  const tcp = Buffer.alloc(20);
  const [source, destination] = from === 'client' ? [port, 7000] : [7000, port];
  tcp.writeUInt16BE(source, 0);
  tcp.writeUInt16BE(destination, 2);
  tcp.writeUInt32BE(sequence >>> 0, 4);
  tcp.set([0x50, flags], 12);
  const size = (20 + body.length + (isV6 ? 0 : 20)).toString(16).padStart(4, '0');
  const addresses = (from === 'client' ? ['01', '02'] : ['02', '01'])
    .map((last) => (isV6 ? '20010db8'.padEnd(30, '0') : 'c00002') + last)
    .join('');
  const ip = isV6 ? `86dd60000000${size}0640` : `08004500${size}0000400040060000`;
  const frame = Buffer.concat([Buffer.alloc(12), Buffer.from(link + ip + addresses, 'hex'), tcp, body]);
  // Ethernet pads a short frame.
  return Buffer.concat([frame], Math.max(60, frame.length));
}

/** A big-endian pcap file with a packet every millisecond. */
export function pcapOf(packets, snapshotLength = Infinity) {
  const records = packets.flatMap((packet, index) => {
    const head = Buffer.alloc(16);
    const kept = packet.subarray(0, snapshotLength);
    const words = [1_700_000_000 + Math.floor(index / 1000), (index % 1000) * 1000, kept.length, packet.length];
    words.forEach((word, at) => head.writeUInt32BE(word, at * 4));
    return [head, kept];
  });
  return Buffer.concat([Buffer.from('a1b2c3d40002000400000000000000000004000000000001', 'hex'), ...records]);
}
