import { performance } from 'node:perf_hooks';
import type { Connection } from '../../admission/index.js';
import type { ChannelRow } from '../../directory/index.js';
import type { Pacer } from '../../net/index.js';
import { u32At } from '../../packets/index.js';
import type { Notice, Seated } from '../../wire/index.js';
import { Kind, nextNumber, type Link } from '../link/link.js';
import type { BridgeLimits } from '../settings.js';
import { Crossing } from './crossing.js';

/**
 * The gateway's end of a bridge: its clients who play in the channels at the other end of one link. A write to a client
 * costs the gateway far more than it costs the owner, so the gateway tells the owner how wide a window it needs. What
 * comes at that pace is passed on at once. What comes much faster, from a channel of mostly TCP clients, is gathered.
 */
export class Bridge {
  readonly link: Link;
  readonly limits: BridgeLimits;
  readonly crossings = new Map<number, Crossing>();
  readonly #pacer: Pacer;
  readonly #due: Crossing[] = [];
  readonly #early: Crossing[] = [];
  #lastNumber = 0;
  #toldWindow = 0;

  constructor(link: Link, limits: BridgeLimits, pacer: Pacer) {
    this.link = link;
    this.limits = limits;
    this.#pacer = pacer;
    const { crossings } = this;
    let shared: Uint8Array = Buffer.alloc(0);
    link.read(Kind.share, (_, bytes) => (shared = bytes));
    link.read(Kind.writeShared, (number, at) => this.#owe(number, shared.subarray(u32At(at, 0), u32At(at, 4))));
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

  #owe(number: number, bytes: Uint8Array): void {
    const crossing = this.crossings.get(number);
    if (!crossing?.owe(bytes)) return;
    const now = performance.now();
    const isEarly = now < crossing.nextTurn;
    const waiting = isEarly ? this.#early : this.#due;
    if (waiting.push(crossing) === 1) this.#pacer.schedule(() => this.#flush(waiting), isEarly ? now : -Infinity);
  }

  #flush(waiting: Crossing[]): void {
    const start = performance.now();
    // A little under the window, and a late turn is made up for, so that an owner that keeps the pace is never early.
    const gap = 0.9 * this.#pacer.window;
    for (const crossing of waiting.splice(0)) {
      crossing.nextTurn = Math.max(crossing.nextTurn + gap, start - gap);
      crossing.flush();
    }
    this.#pacer.record(start, performance.now());
    const window = Math.floor(this.#pacer.window);
    if (window !== this.#toldWindow) this.link.send(Kind.window, (this.#toldWindow = window));
  }
}
