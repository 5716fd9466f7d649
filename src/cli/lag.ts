import { InvalidArgumentError, type Command } from 'commander';
import { ConnectionWrapper, type Connection } from '../admission/index.js';
import { checkLag, DelayLine, type CloseReason, type Lag } from '../wire/index.js';

export interface LagFlags {
  lag?: number;
  jitter?: number;
}

function milliseconds(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Expected a whole number of milliseconds.');
  return Number(text);
}

export const withLagFlags = (command: Command): Command =>
  command
    .option('--lag <ms>', "add this much to each player's round trip", milliseconds)
    .option('--jitter <ms>', 'make each message late by up to this much more', milliseconds);

export function lagOf({ lag: roundTripMs = 0, jitter: jitterMs = 0 }: LagFlags): Lag | undefined {
  checkLag({ roundTripMs, jitterMs });
  return roundTripMs + jitterMs > 0 ? { roundTripMs, jitterMs } : undefined;
}

/** A session's connection whose bytes are late in both directions, whatever the client is. */
export class LaggedConnection extends ConnectionWrapper {
  readonly #up: DelayLine;
  readonly #down: DelayLine;

  constructor(inner: Connection, lag: Lag) {
    super(inner);
    this.#up = new DelayLine(lag);
    this.#down = new DelayLine(lag);
  }

  override receive(bytes: Uint8Array): void {
    const kept = Buffer.from(bytes);
    this.#up.add(() => super.receive(kept));
  }

  override ended(reason: CloseReason): void {
    this.#up.add(() => super.ended(reason));
  }

  override write(bytes: Uint8Array): void {
    const kept = Buffer.from(bytes);
    this.#down.add(() => super.write(kept));
  }

  /** The last words go at once, since a server that is stopping does not wait for them. */
  override close(): void {
    this.#up.clear();
    this.#down.flush();
    super.close();
  }

  override destroy(): void {
    this.#up.clear();
    this.#down.clear();
    super.destroy();
  }
}
