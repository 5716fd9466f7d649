import { smoothFieldsOf, Track } from '../packets/index.js';
import type { EntityType, EntityUpdate, Input, SeenEntity, SmoothField } from '../packets/index.js';
import { PlaybackClock } from './playback-clock.js';
import { Prediction, type PredictionDeps } from './prediction.js';

/** Longer than the longest delay of the clock. */
const KEPT_MS = 2000;

type Values = Record<string, unknown>;

/** Where one session's entities are drawn: its own ahead of the server, and the others a little behind. */
export class Motion {
  readonly #clock = new PlaybackClock();
  /** An entity has a track from the first time that it is drawn, so a game that draws none pays nothing. */
  readonly #tracks = new Map<SeenEntity, Track>();
  readonly #smoothFields = new Map<EntityType, SmoothField[]>();
  readonly #predictions = new Map<SeenEntity, Prediction>();
  readonly #deps: PredictionDeps;
  /** The server's time in the latest frame, the time that was last drawn, and the one that the server was last told. */
  #latestTime = 0;
  #drawnTime: number | undefined;
  #toldTime: number | undefined;
  #serverRewinds = false;
  /** A new prediction's steps come after all that were given up, since the server may yet confirm those. */
  #lastForgottenStep = 0;

  constructor(send: PredictionDeps['send']) {
    this.#deps = { send, jitter: () => this.#clock.jitter };
  }

  /** Takes in a frame, and gives the entities whose prediction was wrong. */
  follow({ time, since, changed, jumped, left, stepped, rewinds }: EntityUpdate): SeenEntity[] {
    const now = performance.now();
    this.#clock.arrived(now, time, since);
    this.#latestTime = time;
    this.#serverRewinds ||= rewinds;
    if (this.#tracks.size + this.#predictions.size === 0) return [];

    const teleported = new Set(jumped);
    for (const { entity } of left) this.#forget(entity);
    for (const entity of changed) {
      const track = this.#tracks.get(entity);
      if (entity.values) track?.add(time, since, entity.values, teleported.has(entity));
      track?.forgetBefore(time - KEPT_MS);
    }
    const corrected = [];
    for (const [entity, prediction] of this.#predictions) {
      const last = stepped?.get(entity.id);
      if (!entity.isOwn) this.#forget(entity);
      else if (last === undefined && !changed.includes(entity)) continue;
      else if (prediction.confirm(last, teleported.has(entity), now)) corrected.push(entity);
    }
    return corrected;
  }

  draw(entity: SeenEntity, values: Values, type: EntityType): Values {
    const now = performance.now();
    this.#drawnTime = this.#clock.timeAt(now);
    const prediction = this.#predictions.get(entity);
    if (prediction) return prediction.draw(now);
    let track = this.#tracks.get(entity);
    if (!track) {
      const fields = this.#smoothFields.get(type) ?? smoothFieldsOf(type.description);
      this.#smoothFields.set(type, fields);
      this.#tracks.set(entity, (track = new Track(fields, this.#latestTime, values)));
    }
    const drawn = { ...values };
    track.read(this.#drawnTime, drawn);
    return drawn;
  }

  steer(entity: SeenEntity, values: Values, input: Input<unknown>, value: unknown): void {
    let prediction = this.#predictions.get(entity);
    if (!prediction) {
      this.#tracks.delete(entity);
      this.#predictions.set(entity, (prediction = new Prediction(values, input, this.#lastForgottenStep, this.#deps)));
    }
    prediction.press(input, value, performance.now());
  }

  /**
   * Sends the steps that wait, since a packet that follows may depend on them. It gives the time that was last drawn, if
   * the server wants that and has not been told it.
   */
  beforeSend(): number | undefined {
    for (const prediction of this.#predictions.values()) prediction.flush();
    const time = Math.max(0, Math.round(this.#drawnTime ?? this.#latestTime));
    return this.#serverRewinds && time !== this.#toldTime ? (this.#toldTime = time) : undefined;
  }

  stop(): void {
    for (const prediction of this.#predictions.values()) prediction.stop();
  }

  #forget(entity: SeenEntity): void {
    this.#tracks.delete(entity);
    const prediction = this.#predictions.get(entity);
    prediction?.stop();
    this.#lastForgottenStep = Math.max(this.#lastForgottenStep, prediction?.lastNumber ?? 0);
    this.#predictions.delete(entity);
  }
}
