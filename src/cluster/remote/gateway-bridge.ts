import type { Connection } from '../../admission/index.js';
import type { ChannelRow } from '../../directory/index.js';
import type { Pacer } from '../../net/index.js';
import type { Notice, Seated } from '../../wire/index.js';
import { RecordKind, nextNumber, type ProcessLink } from '../link/link.js';
import type { BridgeLimits } from '../settings.js';
import { BridgedClient } from './bridged-client.js';

/** The gateway's end of a bridge: its clients who play in the channels at the other end of one link. */
export class GatewayBridge {
  readonly link: ProcessLink;
  readonly limits: BridgeLimits;
  readonly clients = new Map<number, BridgedClient>();
  /** The clients that have bytes to be written at the next flush. */
  readonly #due: BridgedClient[] = [];
  readonly #pacer: Pacer;
  #lastFlush = -Infinity;
  #lastNumber = 0;

  constructor(link: ProcessLink, limits: BridgeLimits, pacer: Pacer) {
    this.#pacer = pacer;
    this.link = link;
    this.limits = limits;
    const { clients } = this;
    link.read(RecordKind.write, (number, bytes) => this.#queue(number, bytes));
    link.readJson(RecordKind.open, (number, welcome: Seated) => clients.get(number)?.open(welcome));
    link.readJson(RecordKind.notify, (number, notice: Notice) => clients.get(number)?.notify(notice));
    link.read(RecordKind.close, (number) => clients.get(number)?.close());
    link.read(RecordKind.destroy, (number) => clients.get(number)?.destroy());
  }

  add(channel: ChannelRow, connection: Connection): BridgedClient {
    const client = new BridgedClient(this, (this.#lastNumber = nextNumber(this.#lastNumber)), channel, connection);
    this.clients.set(client.number, client);
    return client;
  }

  /** Writes are batched as a channel's are, since the gateway is the process that pays for them. */
  #queue(number: number, bytes: Uint8Array): void {
    const client = this.clients.get(number);
    if (client?.queue(bytes) && this.#due.push(client) === 1) this.#pacer.schedule(this.#flush, this.#lastFlush);
  }

  readonly #flush = (): void => {
    this.#lastFlush = performance.now();
    for (const client of this.#due.splice(0)) client.flush();
    this.#pacer.record(this.#lastFlush, performance.now());
  };
}
