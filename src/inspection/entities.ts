import {
  asMisfit,
  darkrift,
  DARKRIFT_HEADER_BYTES,
  EntityDecoder,
  type FieldDescription,
  Form,
  FrameFlag,
  type FrameObserver,
  isDarkriftFrame,
  parseCatalog,
  Reader,
  readVaruint,
  type ResolvedMember,
  resolveSignature,
  type SeenEntity,
  type SentField,
  type SentType,
  SERVER_TAG,
  ServerSubject,
  stepSizeOf,
  stepsToQuantized,
} from '../packets/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import type { InspectedField, Inspection } from './inspection.js';
import { TreeReader } from './tree-reader.js';

/** An entity frame, and the way back to one from which reading can start. */
export interface LinkedFrame {
  readonly bytes: Uint8Array;
  readonly previous?: LinkedFrame;
  /** Why there is no such way. */
  readonly obstacle?: string;
}

const NEXT_SUMMARY = 'Reading starts at the next summary, which a traced session gets every 5 s.';
const STARTED_LATE = `This frame builds on entity frames from before the trace began. ${NEXT_SUMMARY}`;
const SKIPPED = `This frame may build on entity frames that the trace has skipped. ${NEXT_SUMMARY}`;
const LOST = 'This frame may build on entity frames that the capture lacks.';
const AFTER_FAILURE = 'This frame builds on an earlier entity frame that could not be read.';
const MAY_BE_LATE = 'Entity frames can only be read from the start of their session, or from a summary.';

const EVENT_NAMES = { entered: 'entered', changed: 'changed', hidden: 'left the view', despawned: 'despawned' };

const isSummary = (frame: Uint8Array): boolean => Boolean((frame[DARKRIFT_HEADER_BYTES] ?? 0) & FrameFlag.summary);

export const isEntityFrame = (frame: Uint8Array): boolean =>
  isDarkriftFrame(frame) && darkrift.tag(frame) === SERVER_TAG && darkrift.subject(frame) === ServerSubject.entities;

/**
 * Shows one session's entity frames, in any order. Each builds on those before it, so they are read again from the last
 * summary when needed. That keeps no more in memory than the frames themselves.
 */
export class EntityFrames {
  readonly #source: 'capture' | 'trace';
  #last: LinkedFrame | undefined;
  #obstacle: string | undefined;
  /** The frame that was read last, and the decoder after it. There is none after a failure. */
  #cursor?: { frame: LinkedFrame; decoder: EntityDecoder | undefined };

  constructor(source: 'capture' | 'trace') {
    this.#source = source;
    if (source === 'trace') this.#obstacle = STARTED_LATE;
  }

  /** Takes the next frame that the server sent, and gives nothing unless it is an entity frame. */
  add(bytes: Uint8Array): LinkedFrame | undefined {
    if (!isEntityFrame(bytes)) return undefined;
    if (isSummary(bytes)) this.#last = this.#obstacle = undefined;
    if (this.#obstacle) return { bytes, obstacle: this.#obstacle };
    return (this.#last = { bytes, previous: this.#last });
  }

  /** Frames are missing before the next. */
  skip(): void {
    this.#obstacle ??= this.#source === 'trace' ? SKIPPED : LOST;
  }

  /** It never throws for a bad frame. */
  inspect(frame: LinkedFrame): Inspection {
    const tree = new EntityTree(frame.bytes);
    if (frame.obstacle) return tree.inspection(frame.obstacle);
    const decoder = this.#decoderBefore(frame);
    const problem = decoder ? problemIn(() => tree.read(decoder)) : AFTER_FAILURE;
    this.#cursor = { frame, decoder: problem ? undefined : decoder };
    return tree.inspection(problem && decoder ? `${problem} ${MAY_BE_LATE}` : problem);
  }

  #decoderBefore(frame: LinkedFrame): EntityDecoder | undefined {
    const unread: Uint8Array[] = [];
    let earlier = frame.previous;
    for (; earlier && earlier !== this.#cursor?.frame; earlier = earlier.previous) unread.push(earlier.bytes);
    const decoder = earlier
      ? this.#cursor?.decoder
      : new EntityDecoder(() => undefined, !isSummary(unread.at(-1) ?? frame.bytes));
    return problemIn(() => unread.reverse().forEach((bytes) => decoder?.apply(bytes))) ? undefined : decoder;
  }
}

function problemIn(read: () => void): string | undefined {
  try {
    return void read();
  } catch (error) {
    if (error instanceof RealmgateError) return messageOf(error);
    throw error;
  }
}

const resolvedFields = new WeakMap<SentField, ResolvedMember | undefined>();

/** The type is checked as a catalog's would be. It gives nothing for one that this version does not know. */
function resolveSent({ name, typeText }: SentField): ResolvedMember | undefined {
  try {
    const type: unknown = JSON.parse(typeText);
    const entity = { name: '', type: 0, fields: [{ name, type }], private: [] };
    const [checked] = parseCatalog({ version: 1, packets: [], entities: [entity] }).entities ?? [];
    return checked && resolveSignature(checked).members[0];
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof RealmgateError) return undefined;
    throw error;
  }
}

function resolvedOf(sent: SentField): ResolvedMember | undefined {
  if (!resolvedFields.has(sent)) resolvedFields.set(sent, resolveSent(sent));
  return resolvedFields.get(sent);
}

const groupOf = (name: string, start: number, end: number, children: InspectedField[]): InspectedField => ({
  name,
  field: { name, type: { kind: 'struct', fields: [] } },
  start,
  end,
  children,
});

/** Builds one frame's field tree as the decoder goes through it. */
class EntityTree implements FrameObserver {
  readonly #frame: Uint8Array;
  readonly #nodes: InspectedField[] = [];
  readonly #counts = { entered: 0, changed: 0, left: 0 };
  #fields: InspectedField[] = [];

  constructor(frame: Uint8Array) {
    this.#frame = frame;
  }

  read(decoder: EntityDecoder): void {
    decoder.apply(this.#frame, this);
  }

  type({ name, type }: SentType, start: number, end: number): void {
    const field: FieldDescription = { name: `${name} is described as type`, type: { kind: 'varuint' } };
    this.#nodes.push({ name: field.name, field, start, end, value: type });
  }

  field({ type, kept }: SeenEntity, index: number, start: number, end: number): void {
    const sent = type.fields[index];
    if (!sent) return;
    const { name } = sent;
    const raw: FieldDescription = { name, type: { kind: 'bytes', length: 'rest' } };
    const node = this.#valueNode(sent, kept[index], start, end);
    this.#fields.push({ ...(node ?? { name, field: raw, value: this.#frame.subarray(start, end) }), start, end });
  }

  entity(event: keyof typeof EVENT_NAMES, { id, type, isOwn }: SeenEntity, start: number, end: number): void {
    const name = `${type.name} ${id}${isOwn ? ' (own)' : ''} ${EVENT_NAMES[event]}`;
    this.#nodes.push(groupOf(name, start, end, this.#fields));
    this.#fields = [];
    this.#counts[event === 'entered' || event === 'changed' ? event : 'left']++;
  }

  inspection(problem: string | undefined): Inspection {
    const body = { start: DARKRIFT_HEADER_BYTES, end: this.#frame.length };
    const counts = Object.entries(this.#counts).flatMap(([event, count]) => (count > 0 ? `${count} ${event}` : []));
    const summary = isSummary(this.#frame) ? `summary of ${this.#counts.entered}` : counts.join(', ');
    const signature = { name: problem ? undefined : summary || undefined, fields: [] };
    const address = { framing: 'darkrift', tag: SERVER_TAG, subject: ServerSubject.entities } as const;
    return {
      status: problem ? 'partial' : 'matched',
      framing: 'darkrift',
      packet: { name: 'Entities', ...address, sentBy: 'server', signatures: [signature] },
      signature,
      body,
      fields: this.#nodes,
      ...(problem && { problem: { at: this.#nodes.at(-1)?.end ?? body.start, message: problem } }),
    };
  }

  /** Nothing if the bytes are no value of the described type. */
  #valueNode(sent: SentField, kept: unknown, start: number, end: number): InspectedField | undefined {
    const member = resolvedOf(sent);
    if (!member) return undefined;
    const { field } = member.resolved;
    if (typeof kept === 'number') {
      if (field.type.kind !== 'quantized') return undefined;
      return { name: field.name, field, start, end, value: stepsToQuantized(kept, stepSizeOf(field.type.step)) };
    }
    const reader = Object.assign(new Reader(this.#frame), { at: start, end });
    const nodes: InspectedField[] = [];
    try {
      if (sent.form === Form.sized) readVaruint(reader);
      new TreeReader(reader).members([member], nodes);
      reader.finish();
      return nodes[0];
    } catch (error) {
      return void asMisfit(error);
    }
  }
}
