import type { Connection } from '../../admission/index.js';
import type { ChannelRow } from '../../directory/index.js';
import type { Pacer } from '../../net/index.js';
import type { Notice, Seated } from '../../wire/index.js';
import { Kind, nextNumber, type Link } from '../link/link.js';
import type { BridgeLimits } from '../settings.js';
import { Crossing } from './crossing.js';

/**
 * The gateway's end of a bridge: its clients who play in the channels at the other end of one link. A write to a client
 * costs the gateway far more than it costs the owner, so the gateway paces its writes for itself.
 */
export class Bridge {
  readonly link: Link;
  readonly limits: BridgeLimits;
  readonly crossings = new Map<number, Crossing>();
  readonly #pacer: Pacer;
  #owing: Crossing[] = [];
  #lastNumber = 0;
  #lastFlush = -Infinity;

  constructor(link: Link, limits: BridgeLimits, pacer: Pacer) {
    this.link = link;
    this.limits = limits;
    this.#pacer = pacer;
    const { crossings } = this;
    let lastWritten: Uint8Array = Buffer.alloc(0);
    link.read(Kind.write, (number, bytes) => this.#owe(number, (lastWritten = bytes)));
    link.read(Kind.writeAgain, (number) => this.#owe(number, lastWritten));
    link.readJson(Kind.open, (number, welcome: Seated) => crossings.get(number)?.open(welcome));
    link.readJson(Kind.notify, (number, notice: Notice) => crossings.get(number)?.notify(notice));
    link.read(Kind.close, (number) => crossings.get(number)?.close());
    link.read(Kind.destroy, (number) => crossings.get(number)?.destroy());
  }

  add(channel: ChannelRow, connection: Connection): Crossing {
    const crossing = new Crossing(this, (this.#lastNumber = nextNumber(this.#lastNumber)), channel, connection);
    this.crossings.set(crossing.number, crossing);
    return crossing;
  }

  #owe(number: number, bytes: Uint8Array): void {
    const crossing = this.crossings.get(number);
    if (crossing?.owe(bytes) && this.#owing.push(crossing) === 1) this.#pacer.schedule(this.#flush, this.#lastFlush);
  }

  readonly #flush = (): void => {
    const owing = this.#owing;
    this.#owing = [];
    this.#lastFlush = performance.now();
    for (const crossing of owing) crossing.flush();
    this.#pacer.record(this.#lastFlush, performance.now());
  };
}
