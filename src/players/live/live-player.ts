import type { Identity } from '../../admission/index.js';
import type { Session } from '../../game/index.js';
import type { Packet } from '../../packets/index.js';
import { RealmgateError } from '../../wire/index.js';
import type { Part, PlayerData } from '../data/player-data.js';
import type { Feature, PlayerEvent } from '../feature.js';
import type { Player } from '../players.js';
import type { Registry } from '../registry.js';
import type { Turns } from './turns.js';

/** What a live player needs from whatever holds it. */
export interface Holder {
  readonly data: PlayerData;
  readonly turns: Turns;
  /** Its last state has been captured, so a later change would be lost. */
  readonly isGone: boolean;
  /** This part may be about to change. */
  touch(part: Part): void;
  save(): Promise<void>;
}

/** A player in this process, as plugins see it. */
export class LivePlayer implements Player {
  session: Session | undefined;
  readonly #holder: Holder;
  readonly #registry: Registry;

  constructor(
    readonly id: string,
    public identity: Identity | undefined,
    holder: Holder,
    registry: Registry,
  ) {
    this.#holder = holder;
    this.#registry = registry;
  }

  get<Data extends object>(feature: Feature<Data>): Data;
  get(feature: Feature): object {
    const { data } = this.#present();
    const { name } = feature;
    // Each plugin has its own copy of a declaration, and the one that was added counts.
    const part = data.open(this.#registry.features.get(name)?.feature ?? data.parts.get(name)?.feature ?? feature);
    this.#holder.touch(part);
    return part.data;
  }

  send<In>(packet: Packet<In>, value: In): void {
    this.session?.send(packet, value);
  }

  emit({ name }: PlayerEvent, payload: unknown): void {
    const { turns } = this.#present();
    for (const listener of [...this.#registry.listenersOf(name)]) turns.extend(() => listener(payload, this));
  }

  async save(): Promise<void> {
    return this.#present().save();
  }

  run<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    return this.#holder.turns.run(() => {
      this.#present();
      return task();
    });
  }

  #present(): Holder {
    if (!this.#holder.isGone) return this.#holder;
    const message = `The player ${JSON.stringify(this.id)} has left this process. Reach them with players.update().`;
    throw new RealmgateError('conflict', message);
  }
}
