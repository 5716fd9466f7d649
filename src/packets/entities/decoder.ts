import type { Codec } from '../codecs/codec.js';
import { compile } from '../codecs/compile.js';
import { checkedCount } from '../codecs/length.js';
import { misfit, packetError } from '../codecs/misfit.js';
import { Reader, readerOf } from '../codecs/reader.js';
import { stepSizeOf, stepsToQuantized, type StepSize } from '../codecs/steps.js';
import { stringCodec } from '../codecs/text.js';
import { readVarint, readVaruint } from '../codecs/varint.js';
import type { FieldType } from '../description.js';
import { DARKRIFT_HEADER_BYTES } from '../framings/darkrift.js';
import { FIRST_MASK_FIELDS, Form, FrameFlag, MASK_FIELDS, Op } from './format.js';

/** A field as the server has described it. */
export interface SentField {
  readonly name: string;
  readonly form: number;
  /** Its type as JSON. */
  readonly typeText: string;
  /** Set if its values are wanted. */
  reading?: { read: Codec['read']; stepSize: StepSize | undefined };
}

/** An entity type as the server has described it. The private fields come last. */
export interface SentType {
  readonly type: number;
  readonly name: string;
  readonly fields: SentField[];
  readonly sharedCount: number;
  /** Its entities have `values`. */
  isRead: boolean;
}

/** One entity in the view. */
export interface SeenEntity {
  readonly id: number;
  type: SentType;
  isOwn: boolean;
  /** Its `id` and its fields, once its type is read. */
  values: Record<string, unknown> | undefined;
  /** For each field: its steps, or the bytes of one that is not read, since a declaration may yet come. */
  readonly kept: (number | Uint8Array | undefined)[];
}

/** Why an entity is gone from a client's view. */
export type LeaveReason = 'despawned' | 'hidden' | 'incompatible' | 'closed';

/** What one frame did to the entities that have `values`. */
export interface EntityUpdate {
  /** The server's clock at that tick, in milliseconds. */
  time: number;
  /** When the entities last stood as they did before this frame. */
  since: number;
  entered: SeenEntity[];
  changed: SeenEntity[];
  /** Those of `changed` that were teleported. */
  jumped: SeenEntity[];
  left: { entity: SeenEntity; values: Record<string, unknown>; reason: LeaveReason }[];
  /** By the id of each entity that this client steers: the last of its steps that the server has taken. */
  stepped?: Map<number, number>;
  /** The server wants to hear what time the client is drawing. */
  rewinds: boolean;
}

/** Gives how to read each field of a type, by its name, or nothing to leave the type unread. */
export type ResolveType = (
  type: SentType,
) => ((name: string) => { type: FieldType; codec: Codec } | undefined) | undefined;

/** Hears what a frame holds, in order, and between which offsets. An entity's fields come before the entity. */
export interface FrameObserver {
  type(type: SentType, start: number, end: number): void;
  field(entity: SeenEntity, index: number, start: number, end: number): void;
  entity(event: 'entered' | 'changed' | 'hidden' | 'despawned', entity: SeenEntity, start: number, end: number): void;
}

/** Follows one session's entity frames. It needs no declaration to keep in step, only to give values. */
export class EntityDecoder {
  readonly byId = new Map<number, SeenEntity>();
  #list: SeenEntity[] = [];
  readonly #types = new Map<number, SentType>();
  readonly #resolve: ResolveType;
  #time = 0;
  #isInStep: boolean;

  /** One that starts in the middle of a session waits for a summary. */
  constructor(resolve: ResolveType, isFromStart = true) {
    this.#resolve = resolve;
    this.#isInStep = isFromStart;
  }

  get entities(): readonly SeenEntity[] {
    return this.#list;
  }

  /** Asks again about the types that are unread, and gives the entities that have values now. */
  resolveAgain(): SeenEntity[] {
    const types = new Set([...this.#types.values()].filter((type) => !type.isRead && this.#startReading(type)));
    const entities = types.size > 0 ? this.#list.filter(({ type }) => types.has(type)) : [];
    try {
      for (const entity of entities) entity.values = valuesOfKept(entity);
    } catch (error) {
      throw packetError('An entity frame', error);
    }
    return entities;
  }

  /** Applies a whole frame. It gives nothing for one that it has no use for, and throws a `packet` error for junk. */
  apply(frame: Uint8Array, observer?: FrameObserver): EntityUpdate | undefined {
    const reader = readerOf(frame);
    try {
      reader.take(DARKRIFT_HEADER_BYTES);
      const flags = reader.view.getUint8(reader.take(1));
      if (Boolean(flags & FrameFlag.summary) === this.#isInStep) return undefined;
      this.#isInStep = true;
      const before = this.#time;
      const time = (this.#time += readVaruint(reader));
      const since = flags & FrameFlag.afterRest ? time - readVaruint(reader) : before;
      const rewinds = (flags & FrameFlag.rewinds) !== 0;
      const update: EntityUpdate = { time, since, rewinds, entered: [], changed: [], jumped: [], left: [] };
      this.#walk(reader, update, observer);
      return update;
    } catch (error) {
      throw packetError('An entity frame', error);
    }
  }

  #walk(reader: Reader, update: EntityUpdate, observer?: FrameObserver): void {
    const list = this.#list;
    const known = list.length;
    let next = 0;
    let hasLost = false;
    let mustSort = false;
    const peek = () => (next < known ? list[next] : undefined) ?? misfit('goes past the end of the view');
    while (reader.at < reader.end) {
      const start = reader.at;
      if (reader.view.getUint8(start) & 1) {
        const entity = peek();
        next++;
        readChange(reader, entity, observer);
        observer?.entity('changed', entity, start, reader.at);
        if (entity.values) update.changed.push(entity);
        continue;
      }
      const op = readVaruint(reader);
      if (op >= Op.skip) next += (op - Op.skip) / 2 + 1;
      else if (op === Op.type) {
        const type = this.#readType(reader);
        observer?.type(type, start, reader.at);
      } else if (op === Op.enter) {
        const entity = this.#readWhole(reader, undefined, update, observer);
        list.push(entity);
        observer?.entity('entered', entity, start, reader.at);
      } else if (op === Op.jump) update.jumped.push(peek());
      else if (op === Op.sort) mustSort = true;
      else if (op === Op.stepped) (update.stepped ??= new Map()).set(readVaruint(reader), readVaruint(reader));
      else {
        const entity = peek();
        next++;
        if (op === Op.whole) {
          this.#readWhole(reader, entity, update, observer);
          observer?.entity('changed', entity, start, reader.at);
        } else if (op === Op.hidden || op === Op.despawned) {
          hasLost = this.byId.delete(entity.id);
          const reason = op === Op.hidden ? 'hidden' : 'despawned';
          if (entity.values) update.left.push({ entity, values: entity.values, reason });
          observer?.entity(reason, entity, start, reader.at);
        } else misfit(`has the unknown op ${op}`);
      }
    }
    if (hasLost) this.#list = list.filter((entity) => this.byId.get(entity.id) === entity);
    if (mustSort) this.#list.sort((a, b) => a.id - b.id);
  }

  #readType(reader: Reader): SentType {
    const [number, name, sharedCount] = [readVaruint(reader), stringCodec.read(reader), readVaruint(reader)];
    const fields = Array.from({ length: checkedCount(reader, sharedCount + readVaruint(reader), 3) }, () => ({
      name: stringCodec.read(reader),
      form: readVaruint(reader),
      typeText: stringCodec.read(reader),
    }));
    // Each field costs the frame a byte at least, so the work follows its size.
    if (fields.some(({ form }) => form === Form.fixed)) misfit('describes a field of no bytes');
    const type = { type: number, name, fields, sharedCount, isRead: false };
    this.#types.set(number, type);
    this.#startReading(type);
    return type;
  }

  #startReading(type: SentType): boolean {
    const fieldOf = this.#resolve(type);
    if (!fieldOf) return false;
    for (const sent of type.fields) {
      const field = fieldOf(sent.name);
      const stepSize = field?.type.kind === 'quantized' ? stepSizeOf(field.type.step) : undefined;
      sent.reading = field && { read: compile(field.codec).read, stepSize };
    }
    return (type.isRead = true);
  }

  #readWhole(
    reader: Reader,
    known: SeenEntity | undefined,
    update: EntityUpdate,
    observer?: FrameObserver,
  ): SeenEntity {
    const [id, typeAndOwn] = [readVaruint(reader), readVaruint(reader)];
    const type = this.#types.get(Math.floor(typeAndOwn / 2)) ?? misfit('names a type that was not described');
    if (known ? known.id !== id || known.type.type !== type.type : this.byId.has(id))
      misfit(`has the entity ${id} in the wrong place`);
    const entity = known ?? { id, type, isOwn: false, values: undefined, kept: [] };
    const { values } = entity;
    // It may have had another owner, or another declaration.
    if (values && (entity.isOwn || entity.type !== type))
      for (const { name } of entity.type.fields.slice(
        entity.type === type ? type.sharedCount : 0,
        fieldCountOf(entity),
      ))
        if (type.isRead && name in values) values[name] = undefined;

    Object.assign(entity, { type, isOwn: typeAndOwn % 2 === 1, values: type.isRead ? (values ?? { id }) : undefined });
    entity.kept.length = 0;
    for (let index = 0; index < fieldCountOf(entity); index++) readField(reader, entity, index, observer);
    this.byId.set(id, entity);
    if (entity.values) (values ? update.changed : update.entered).push(entity);
    else if (values) update.left.push({ entity, values, reason: 'incompatible' });
    return entity;
  }
}

/** How many of its type's fields this client gets. */
const fieldCountOf = ({ type, isOwn }: SeenEntity): number => (isOwn ? type.fields.length : type.sharedCount);

function valuesOfKept({ id, type, kept }: SeenEntity): Record<string, unknown> {
  const values: Record<string, unknown> = { id };
  kept.forEach((held, index) => {
    const field = type.fields[index];
    if (!field?.reading || held === undefined) return;
    const { read, stepSize } = field.reading;
    if (typeof held !== 'number') {
      const reader = new Reader(held);
      values[field.name] = read(reader);
      reader.finish();
    } else if (stepSize) values[field.name] = stepsToQuantized(held, stepSize);
  });
  return values;
}

function readChange(reader: Reader, entity: SeenEntity, observer?: FrameObserver): void {
  const { view } = reader;
  const start = reader.at;
  while (view.getUint8(reader.take(1)) >= 0x80);
  for (
    let at = start, end = reader.at, first = 0;
    at < end;
    first += at++ === start ? FIRST_MASK_FIELDS : MASK_FIELDS
  ) {
    let bits = (view.getUint8(at) & 0x7f) >> (at === start ? 1 : 0);
    for (let index = first; bits > 0; bits >>= 1, index++) if (bits & 1) readField(reader, entity, index, observer);
  }
}

function readField(reader: Reader, entity: SeenEntity, index: number, observer?: FrameObserver): void {
  const { type } = entity;
  const field = index < fieldCountOf(entity) ? type.fields[index] : undefined;
  const start = reader.at;
  readValue(reader, entity, field ?? misfit(`changes a field that ${type.name} lacks`), index);
  observer?.field(entity, index, start, reader.at);
}

function readValue(
  reader: Reader,
  { values, kept }: SeenEntity,
  { name, form, reading }: SentField,
  index: number,
): void {
  if (form === Form.steps) {
    const last = kept[index];
    const steps = (kept[index] = (typeof last === 'number' ? last : 0) + readVarint(reader));
    if (values && reading?.stepSize) values[name] = stepsToQuantized(steps, reading.stepSize);
    return;
  }
  const size = sizeOf(reader, form);
  if (!values || !reading) return void (kept[index] = reader.window(size).slice());
  const { end } = reader;
  reader.end = reader.at + checkedCount(reader, size, 1);
  values[name] = reading.read(reader);
  reader.finish();
  reader.end = end;
}

/** It leaves the reader at the value's first byte. */
function sizeOf(reader: Reader, form: number): number {
  if (form === Form.sized) return readVaruint(reader);
  if (form >= Form.fixed) return form - Form.fixed;
  const start = reader.at;
  while (reader.view.getUint8(reader.take(1)) >= 0x80);
  const size = reader.at - start;
  reader.at = start;
  return size;
}
