import type { Connection } from '../../admission/index.js';
import type { ChannelRow } from '../../directory/index.js';
import type { Pacer } from '../../net/index.js';
import type { Notice, Seated } from '../../wire/index.js';
import { Kind, nextNumber, type Link } from '../link/link.js';
import type { BridgeLimits } from '../settings.js';
import { Crossing } from './crossing.js';

/** The gateway's end of a bridge: its clients who play in the channels at the other end of one link. */
export class Bridge {
  readonly link: Link;
  readonly limits: BridgeLimits;
  readonly crossings = new Map<number, Crossing>();
  /** The clients that have bytes to be written at the next flush. */
  readonly #due: Crossing[] = [];
  readonly #pacer: Pacer;
  #lastFlush = -Infinity;
  #lastNumber = 0;

  constructor(link: Link, limits: BridgeLimits, pacer: Pacer) {
    this.#pacer = pacer;
    this.link = link;
    this.limits = limits;
    const { crossings } = this;
    link.read(Kind.write, (number, bytes) => this.#owe(number, bytes));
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

  /** Writes are batched as a channel's are, since the gateway is the process that pays for them. */
  #owe(number: number, bytes: Uint8Array): void {
    const crossing = this.crossings.get(number);
    if (crossing?.owe(bytes) && this.#due.push(crossing) === 1) this.#pacer.schedule(this.#flush, this.#lastFlush);
  }

  readonly #flush = (): void => {
    this.#lastFlush = performance.now();
    for (const crossing of this.#due.splice(0)) crossing.flush();
    this.#pacer.record(this.#lastFlush, performance.now());
  };
}
