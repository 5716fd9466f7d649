import { Client, type CallArguments, type ClientOptions } from '../client/index.js';
import type { Call, Packet } from '../packets/index.js';
import { isDeclined, RealmgateError, type Notice } from '../wire/index.js';

/** A client that keeps what it is sent until a test asks for it, so nothing is missed by asking late. */
export class TestClient extends Client {
  readonly #frames: Uint8Array[] = [];
  readonly #notices: Notice[] = [];
  readonly #waiting = new Set<() => void>();
  readonly #explain: () => string;

  /** `explain` adds to the message of a wait that fails. */
  constructor(url: string, options?: ClientOptions, explain = () => '') {
    super(url, options);
    this.#explain = explain;
    const wake = () => this.#waiting.forEach((look) => look());
    this.on('frame', (frame) => this.#frames.push(new Uint8Array(frame)) && wake());
    this.on('notice', (notice) => notice.type !== 'closed' && this.#notices.push(notice) && wake());
    this.on('closed', ({ reason, message }) => this.#notices.push({ type: 'closed', reason, message }) && wake());
  }

  /** Its session's number in its channel. */
  get id(): number | undefined {
    return this.seat?.session;
  }

  /** Makes a call. If the server fails it with `internal`, the rejection's `cause` has the errors in the server's log. */
  override call<In, Out>(call: Call<In, unknown, never, Out>, ...rest: CallArguments<NoInfer<In>>): Promise<Out> {
    return super.call(call, ...rest).catch((error: unknown) => {
      if (isDeclined(error) && error.code === 'internal') error.cause ??= this.#explain();
      throw error;
    });
  }

  /** Takes the oldest such packet that it has been sent, or waits for one. */
  next<Out>(packet: Packet<never, Out>, { seconds = 5 } = {}): Promise<Out> {
    return this.#take(this.#frames, (frame) => packet.tryDecode(frame), packet.name, seconds);
  }

  /** The same for a notice. The end of its session is one of the type `closed`. */
  notice<Type extends Notice['type']>(type: Type, { seconds = 5 } = {}): Promise<Extract<Notice, { type: Type }>> {
    const isMeant = (notice: Notice): notice is Extract<Notice, { type: Type }> => notice.type === type;
    return this.#take(this.#notices, (notice) => (isMeant(notice) ? notice : undefined), `"${type}" notice`, seconds);
  }

  /** Such packets as it has been sent and `next` has not taken. After `await flush()`, that includes prompt answers. */
  received<Out>(packet: Packet<never, Out>): Out[] {
    return this.#frames.map((frame) => packet.tryDecode(frame)).filter((value) => value !== undefined);
  }

  #take<Item, Out>(items: Item[], read: (item: Item) => Out | undefined, what: string, seconds: number): Promise<Out> {
    return new Promise((resolve, reject) => {
      // Made now, so that its stack leads to the test.
      const late = new RealmgateError('unavailable', `No ${what} came within ${seconds} s.`);
      const timer = setTimeout(() => {
        this.#waiting.delete(look);
        late.message += this.#explain();
        reject(late);
      }, seconds * 1000);
      const look = () => {
        for (const [index, item] of items.entries()) {
          const value = read(item);
          if (value === undefined) continue;
          items.splice(index, 1);
          this.#waiting.delete(look);
          clearTimeout(timer);
          return resolve(value);
        }
      };
      this.#waiting.add(look);
      look();
    });
  }
}
