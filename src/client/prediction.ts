import { lastOf } from '../wire/index.js';
import { differenceOf, isRecord, smoothFieldsOf } from '../packets/index.js';
import type { FieldType, Input, InputSteps, SmoothField } from '../packets/index.js';

/** Steps are gathered for this long, and sent together. */
const BATCH_MS = 40;
/** With a longer gap between two inputs, as in a hidden tab, the time between them is not made up. */
const LONGEST_GAP_MS = 250;
/** It predicts no further than this past what the server has confirmed. */
const MOST_UNCONFIRMED_MS = 1000;
/** A step that the server never confirms, because a plugin dropped it, is given up after this. */
const GIVE_UP_MS = 5000;
/** What is left of a correction shrinks to a third in this time. */
const CORRECTION_MS = 100;

type State = Record<string, unknown>;

/** A value of an input as the server will decode it, and a key that tells it from others. */
interface Pressed {
  input: Input<unknown>;
  value: unknown;
  key: string;
}

interface Step {
  number: number;
  pressed: Pressed;
  /** When it was taken, and the entity after it. */
  at: number;
  state: State;
}

export interface PredictionDeps {
  send: (frame: Uint8Array) => void;
  /** The link's jitter, in milliseconds. */
  jitter(): number;
}

/** The client's own entity, ahead of the server: its copy with the steps that the server has yet to confirm. */
export class Prediction {
  /** The number of its newest step. An entity's steps have no gaps, since a packet names only its last. */
  lastNumber: number;
  readonly #copy: State;
  readonly #deps: PredictionDeps;
  readonly #smoothFields: SmoothField[];
  readonly #types: Map<string, FieldType>;
  /** The fields that steps have changed. A change to any other is news, and no correction. */
  readonly #steered = new Set<string>();
  #confirmed: State;
  readonly #unconfirmed: Step[] = [];
  #unsent: { input: Input<unknown>; steps: InputSteps<unknown> }[] = [];
  #timer?: ReturnType<typeof setTimeout>;
  /** The last step that was tried, and one that was pressed too briefly to have had a step yet. */
  #lastPressed?: Pressed;
  #tap?: Pressed;
  #isResting = true;
  /** When the latest step ends, and when the game last gave an input. */
  #stepEnd = -Infinity;
  #lastInput = -Infinity;
  /** For each smooth field: how far the latest step went, and what remains of corrections as of `#correctedAt`. */
  #stride: number[] = [];
  #errors: number[] = [];
  #correctedAt = 0;

  constructor(copy: State, { entity }: Input, lastNumber: number, deps: PredictionDeps) {
    this.lastNumber = lastNumber;
    this.#copy = copy;
    this.#deps = deps;
    this.#confirmed = cloneOf(copy);
    this.#smoothFields = smoothFieldsOf(entity.description);
    this.#types = new Map(
      Object.entries({ ...entity.fields, ...entity.private }).map(([name, { type }]) => [name, type]),
    );
  }

  get #present(): State {
    return lastOf(this.#unconfirmed)?.state ?? this.#confirmed;
  }

  /** Takes the steps that are due by now. */
  press(input: Input<unknown>, given: unknown, now: number): void {
    const frame = input.encode({ entity: 0, last: 0, count: 0, wait: 0, value: given });
    const pressed = { input, value: input.decode(frame).value, key: frame.join() };
    const isNew = pressed.key !== this.#lastPressed?.key;
    const gap = now - this.#lastInput;
    this.#lastInput = now;
    if (gap > LONGEST_GAP_MS + input.stepMs || (isNew && this.#isResting)) this.#stepEnd = now - input.stepMs / 2;
    if (isNew && this.#stepEnd >= now) this.#tap ??= pressed;
    if (now - (this.#unconfirmed[0]?.at ?? now) > GIVE_UP_MS) this.confirm(Infinity, false, now);
    // The steps of one call leave together, so the server must also wait for as long as calls are apart.
    const wait = Math.min(Math.ceil(this.#deps.jitter() + (gap > LONGEST_GAP_MS ? input.stepMs : gap)), 0xff);
    for (; this.#stepEnd < now; this.#stepEnd += input.stepMs) {
      this.#step(this.#tap ?? pressed, now, wait);
      this.#tap = undefined;
    }
  }

  /**
   * Follows the server's copy, which holds the steps up to `last`, and takes the later ones again from there. It says
   * whether the server disagrees with what was predicted.
   */
  confirm(last: number | undefined, isTeleport: boolean, now: number): boolean {
    const before = this.#present;
    while (last !== undefined && (this.#unconfirmed[0]?.number ?? NaN) <= last)
      this.#confirmed = this.#unconfirmed.shift()?.state ?? this.#confirmed;

    let isCorrected = false;
    let state = cloneOf(this.#copy);
    for (const [name, type] of this.#types) {
      if (!this.#steered.has(name)) continue;
      // The server counts exactly and sends rounded. Our value is as exact, so it is the better one while they agree.
      if (agree(type, this.#confirmed[name], state[name])) state[name] = this.#confirmed[name];
      else isCorrected = true;
    }
    this.#confirmed = state;
    for (const step of this.#unconfirmed) state = step.state = stepped(state, step.pressed);

    const left = this.#errorLeft(now);
    const errors = this.#differences(state, before);
    this.#errors = isTeleport ? [] : errors.map((error, index) => error + left * (this.#errors[index] ?? 0));
    this.#correctedAt = now;
    return isCorrected && !isTeleport;
  }

  draw(now: number): State {
    const drawn = { ...this.#present };
    const untaken = Math.min(Math.max((this.#stepEnd - now) / (this.#lastPressed?.input.stepMs ?? 1), 0), 1);
    const left = this.#errorLeft(now);
    this.#smoothFields.forEach(({ name }, index) => {
      const value = drawn[name];
      if (typeof value === 'number')
        drawn[name] = value - untaken * (this.#stride[index] ?? 0) + left * (this.#errors[index] ?? 0);
    });
    return drawn;
  }

  readonly flush = (): void => {
    const unsent = this.#unsent;
    this.stop();
    for (const { input, steps } of unsent) this.#deps.send(input.encode(steps));
  };

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#unsent = [];
  }

  #step(pressed: Pressed, now: number, wait: number): void {
    const { input, value, key } = pressed;
    this.#stride = [];
    // The link has stalled. Going on would only make for a long way back.
    if ((this.#unconfirmed.length + 1) * input.stepMs > MOST_UNCONFIRMED_MS + 1) return;
    const before = this.#present;
    const state = stepped(before, pressed);
    const changed = Object.keys(state).filter((name) => !isSame(before[name], state[name]));
    const isRepeat = key === this.#lastPressed?.key;
    this.#lastPressed = pressed;
    this.#isResting = changed.length === 0;
    // A player who stands still sends nothing.
    if (this.#isResting && isRepeat) return;

    for (const name of changed) this.#steered.add(name);
    this.#stride = this.#differences(before, state);
    const last = ++this.lastNumber;
    this.#unconfirmed.push({ number: last, pressed, at: now, state });
    const run = isRepeat ? lastOf(this.#unsent)?.steps : undefined;
    if (run) Object.assign(run, { last, count: run.count + 1 });
    else this.#unsent.push({ input, steps: { entity: Number(state.id), last, count: 1, wait, value } });
    this.#timer ??= setTimeout(this.flush, BATCH_MS);
  }

  #differences(from: State, to: State): number[] {
    return this.#smoothFields.map(
      (field) => differenceOf(field, Number(from[field.name]), Number(to[field.name])) || 0,
    );
  }

  #errorLeft(now: number): number {
    const left = Math.exp((this.#correctedAt - now) / CORRECTION_MS);
    return left < 0.001 ? 0 : left;
  }
}

/** A step may change an array or a struct in place, so no two states share one. */
function cloneOf(state: State): State {
  const clone = { ...state };
  for (const name in clone) clone[name] = copyOf(clone[name]);
  return clone;
}

/** A deep copy of what a field can hold. */
function copyOf(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copyOf);
  if (value instanceof Uint8Array) return new Uint8Array(value);
  if (value instanceof Map) return new Map(Array.from(value, ([key, inner]) => [key, copyOf(inner)]));
  return cloneOf(value as State);
}

function stepped(before: State, { input, value }: Pressed): State {
  const state = cloneOf(before);
  input.step(state, value);
  return state;
}

function isSame(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a === b;
  const [left = [], right = []] = [a, b].map((one) =>
    Object.entries<unknown>({ ...(one instanceof Map ? [...one] : one) }),
  );
  return left.length === right.length && left.every(([, item], index) => isSame(item, right[index]?.[1]));
}

/** Whether two values are as close as the wire's rounding explains: once where ours began, and once in theirs. */
function agree(type: FieldType, ours: unknown, theirs: unknown): boolean {
  if (type.kind === 'optional') return agree(type.of, ours, theirs);
  if (type.kind === 'struct' && isRecord(ours) && isRecord(theirs))
    return type.fields.every((field) => agree(field.type, ours[field.name], theirs[field.name]));
  if (type.kind === 'array' && Array.isArray(ours) && Array.isArray(theirs))
    return ours.length === theirs.length && ours.every((item, index) => agree(type.of, item, theirs[index]));
  if (type.kind === 'map' && ours instanceof Map && theirs instanceof Map)
    return ours.size === theirs.size && [...ours].every(([key, item]) => agree(type.value.type, item, theirs.get(key)));
  if (typeof ours !== 'number' || typeof theirs !== 'number') return isSame(ours, theirs);
  const difference = Math.abs(differenceOf({ name: '', isAngle: type.kind === 'angle' }, ours, theirs));
  if (type.kind === 'quantized') return difference <= type.step * 1.001;
  if (type.kind === 'angle') return difference <= Math.PI / 0x7fff;
  return difference <= (type.kind === 'float' ? 1e-4 + Math.abs(theirs) * 1e-6 : 0);
}
