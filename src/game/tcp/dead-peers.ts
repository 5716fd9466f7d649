import type { Socket } from 'node:net';
import { endianness } from 'node:os';
import ipaddr from 'ipaddr.js';
import { matchesInFile } from './matches-in-file.js';

/** Linux waits at least this long before it first sends again, and twice as long each time after. */
const FIRST_RETRY_SECONDS = 0.2;
/** Local port, remote address and port, and retransmissions, of an established connection that has some. */
const RETRANSMITTING = /:([\dA-F]{4}) ([\dA-F]+):([\dA-F]{4}) 01 \S+ 01:\S+ (?!0{8})([\dA-F]{8})/g;

const keyOf = (localPort = 0, address = '', port = 0) => `${localPort} ${ipaddr.process(address).toString()} ${port}`;

function addressIn(hex: string): string {
  const bytes = Buffer.from(hex, 'hex');
  return ipaddr.fromByteArray([...(endianness() === 'LE' ? bytes.swap32() : bytes)]).toString();
}

/**
 * Finds the sockets whose peer has acknowledged nothing for about `seconds`. Keep-alive probes stop while data is in
 * flight, Linux then retries for a quarter of an hour, and Node cannot shorten that; so ask the kernel who is silent.
 * Other systems have no such table, and give up much sooner by themselves.
 */
async function findUnacknowledged(sockets: Socket[], seconds: number): Promise<Socket[]> {
  // With every socket of a busy machine in them, these are many megabytes long.
  const tables = await Promise.all(['tcp', 'tcp6'].map((name) => matchesInFile(`/proc/net/${name}`, RETRANSMITTING)));
  const most = Math.floor(Math.log2(seconds / FIRST_RETRY_SECONDS));
  const dead = new Set<string>();
  for (const [localPort = '', address = '', port = '', retries = ''] of tables.flat()) {
    if (parseInt(retries, 16) >= most) dead.add(keyOf(parseInt(localPort, 16), addressIn(address), parseInt(port, 16)));
  }
  if (dead.size === 0) return [];
  return sockets.filter(
    ({ localPort, remoteAddress, remotePort }) =>
      remoteAddress && dead.has(keyOf(localPort, remoteAddress, remotePort)),
  );
}

/** The kernel takes milliseconds to list the machine's connections, so it is asked only if a peer has gone quiet. */
export class DeadPeers {
  readonly #bytesRead = new WeakMap<Socket, number>();

  /** Call it at intervals of less than half of `seconds`. */
  async find(sockets: Socket[], seconds: number): Promise<Socket[]> {
    const quiet = sockets.filter((socket) => this.#bytesRead.get(socket) === socket.bytesRead);
    for (const socket of sockets) this.#bytesRead.set(socket, socket.bytesRead);
    return quiet.length > 0 ? findUnacknowledged(quiet, seconds) : [];
  }
}
