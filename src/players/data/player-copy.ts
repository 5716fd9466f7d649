import type { Identity } from '../../admission/index.js';
import { RealmgateError } from '../../wire/index.js';
import type { PlayerData } from './player-data.js';
import type { Feature, PlayerEvent } from '../feature.js';
import type { Player } from '../players.js';
import type { Registry } from '../registry.js';

const notLive = (call: string) =>
  new RealmgateError(
    'invalid',
    `This is a copy of a player, so it has no ${call}(). A transaction saves it by itself.`,
  );

/** A player that nobody plays: what a transaction changes, and what a channel's rule is tested on. */
export class PlayerCopy implements Player {
  readonly session = undefined;
  readonly identity: Identity | undefined;
  readonly #data: PlayerData;
  readonly #registry: Registry;

  constructor(
    readonly id: string,
    data: PlayerData,
    registry: Registry,
    identity?: Identity,
  ) {
    this.identity = identity;
    this.#data = data;
    this.#registry = registry;
  }

  get<Data extends object>(feature: Feature<Data>): Data;
  get(feature: Feature): object {
    return this.#data.open(this.#registry.features.get(feature.name)?.feature ?? feature).data;
  }

  send(): void {
    // It has no session.
  }

  emit({ name }: PlayerEvent, payload: unknown): void {
    for (const listener of [...this.#registry.listenersOf(name)]) {
      // What it did after its first `await` would be lost with the copy.
      if (listener(payload, this) instanceof Promise)
        throw new RealmgateError(
          'invalid',
          `The event "${name}" has an async listener, so a transaction cannot emit it.`,
        );
    }
  }

  save(): Promise<never> {
    return Promise.reject(notLive('save'));
  }

  run(): Promise<never> {
    return Promise.reject(notLive('run'));
  }
}
