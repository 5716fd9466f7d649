import { DelayLine, type Lag } from '../wire/index.js';
import { InboundQueue, type ClientConnection } from './connection.js';

/** A connection whose bytes are late in both directions. */
export function laggedConnection(inner: ClientConnection, lag: Lag): ClientConnection {
  const [up, down] = [new DelayLine(lag), new DelayLine(lag)];
  const inbound = new InboundQueue();
  inner.inbound.read((item) => {
    // A transport may use its buffer again.
    const kept = item instanceof Uint8Array ? new Uint8Array(item) : item;
    down.add(() => inbound.push(kept));
  });
  return {
    welcome: inner.welcome,
    address: inner.address,
    inbound,
    get backlog() {
      return inner.backlog;
    },
    write(bytes) {
      const kept = new Uint8Array(bytes);
      up.add(() => inner.write(kept));
    },
    end() {
      down.clear();
      up.add(() => inner.end());
    },
    destroy() {
      up.clear();
      down.clear();
      inner.destroy();
    },
  };
}
