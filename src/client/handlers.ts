import { PacketIndex, requirePacket, type Packet } from '../packets/index.js';
import { RealmgateError, type Notice } from '../wire/index.js';
import { EVENT_NAMES, type ClientEventMap, type Emit } from './events.js';
import type { ClientProtocol } from './protocols.js';

export type Callback = (...values: never[]) => unknown;
type Topic = keyof ClientEventMap | Packet;

/** Rethrows a handler's exception in a later microtask, so that the frames that follow are still handled. */
export function callSafely(handler: Callback, values: unknown[]): void {
  try {
    Reflect.apply(handler, undefined, values);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}

/** The game's handlers of events and packets. They stay in place from one session to the next. */
export class ClientHandlers {
  readonly #protocol: ClientProtocol;
  /** A list is replaced and never changed, so a handler may add or remove others. */
  readonly #byTopic = new Map<Topic, readonly { handler: Callback }[]>();
  readonly #packets = new PacketIndex();

  constructor(protocol: ClientProtocol) {
    this.#protocol = protocol;
  }

  add(topic: Topic, handler: Callback): () => void {
    if (typeof topic !== 'string') this.#packets.add(this.check(topic));
    else if (!EVENT_NAMES.includes(topic))
      throw new RealmgateError(
        'invalid',
        `There is no event "${topic}". Give a packet, or one of ${EVENT_NAMES.join(', ')}.`,
      );
    const entry = { handler };
    this.#byTopic.set(topic, [...(this.#byTopic.get(topic) ?? []), entry]);
    return () => {
      const others = this.#byTopic.get(topic)?.filter((other) => other !== entry) ?? [];
      if (others.length > 0) return void this.#byTopic.set(topic, others);
      this.#byTopic.delete(topic);
      if (typeof topic !== 'string') this.#packets.delete(topic);
    };
  }

  has(event: keyof ClientEventMap): boolean {
    return this.#byTopic.has(event);
  }

  /** Returns the packet, or throws if this client's protocol cannot carry it. */
  check<P extends Packet>(packet: P): P {
    const { name } = this.#protocol.framing;
    if (packet.framing === name) return packet;
    requirePacket(packet);
    const message = `${packet.name} is a ${packet.framing} packet, and this client speaks ${name}. Set its \`protocol\`.`;
    throw new RealmgateError('packet', message);
  }

  readonly emit: Emit = (event, ...values) => {
    // eslint-disable-next-line no-console -- throwing would let one player's bad frame end every other player's program
    if (event === 'error' && !this.#byTopic.has(event)) console.error(...values);
    this.#run(event, values);
  };

  notify(notice: Notice): void {
    this.emit('notice', notice);
    if (notice.type !== 'closed') this.#run(notice.type, [notice]);
  }

  /** Hands a frame to the handlers of the first packet that it fits. */
  dispatch(frame: Uint8Array): void {
    const from = this.#protocol.sender?.(frame) ?? 0;
    if (this.#byTopic.has('frame')) this.emit('frame', frame, from);
    let mismatched: Packet | undefined;
    for (const packet of this.#packets.candidates(this.#protocol.framing.name, frame)) {
      // The server relays what it does not know, so another client could pose as it.
      if (packet.sentBy === (from === 0 ? 'client' : 'server')) continue;
      const value = packet.tryDecode(frame);
      if (value !== undefined) return this.#run(packet, [value, from]);
      mismatched ??= packet;
    }
    try {
      // Decoding again throws the reason.
      mismatched?.decode(frame);
    } catch (error) {
      if (!(error instanceof RealmgateError)) throw error;
      const sender = from === 0 ? 'the server' : `session ${from}`;
      this.emit('error', new RealmgateError('packet', `A frame from ${sender} was dropped. ${error.message}`));
    }
  }

  #run(topic: Topic, values: unknown[]): void {
    for (const { handler } of this.#byTopic.get(topic) ?? []) callSafely(handler, values);
  }
}
