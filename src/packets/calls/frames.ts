// A call travels in two DarkRift frames of the server's own tag, which no channel relays. Their bodies are:
//   request   tag u8 | subject u16 | id u32 | the request's fields
//   answer    tag u8 | subject u16 | id u32 | 00 | the reply's fields
//             tag u8 | subject u16 | id u32 | 01 | code string | message string
import { setU16, toHex, u16At, u32At, u8At } from '../bytes.js';
import { misfit } from '../codecs/misfit.js';
import type { CallDescription, FieldDescription, PacketDescription } from '../description.js';
import { layOut } from '../field.js';
import { DARKRIFT_HEADER_BYTES, darkrift, SERVER_TAG, ServerSubject } from '../framings/darkrift.js';
import { envelopeOf, type Envelope } from '../framings/envelope.js';
import { createFrameCodec, SignatureCodec, type FrameCodec } from '../packet.js';
import { t } from '../t.js';

const ADDRESS_AT = DARKRIFT_HEADER_BYTES;
const ID_AT = ADDRESS_AT + 3;
const OUTCOME_AT = ID_AT + 4;

/** What tells the three kinds of frame apart. */
const KINDS = {
  request: { subject: ServerSubject.call, outcome: undefined },
  reply: { subject: ServerSubject.answer, outcome: 0 },
  decline: { subject: ServerSubject.answer, outcome: 1 },
};

type CallAddress = Pick<CallDescription, 'tag' | 'subject'>;

/** A call's tag and subject as one small integer, which is how its three bytes read. */
export const callKeyOf = ({ tag, subject }: CallAddress): number => tag | (subject << 8);

/** What a request and its answer both begin with, read without allocating. */
export const callFrame = {
  /** Whether the frame is long enough for the rest of these. */
  hasHeader: (frame: Uint8Array): boolean => frame.length >= OUTCOME_AT,
  key: (frame: Uint8Array): number => u8At(frame, ADDRESS_AT) | (u16At(frame, ADDRESS_AT + 1) << 8),
  address: (frame: Uint8Array): CallAddress => ({
    tag: u8At(frame, ADDRESS_AT),
    subject: u16At(frame, ADDRESS_AT + 1),
  }),
  id: (frame: Uint8Array): number => u32At(frame, ID_AT),
  isDecline: (frame: Uint8Array): boolean => frame[OUTCOME_AT] === KINDS.decline.outcome,
};

/** Whether a DarkRift frame is a request or an answer. */
export const isCallFrame = (frame: Uint8Array): boolean =>
  darkrift.tag(frame) === SERVER_TAG &&
  (darkrift.subject(frame) === ServerSubject.call || darkrift.subject(frame) === ServerSubject.answer);

/** Writes the caller's number for a call into its encoded request or answer. */
export function numberCall(frame: Uint8Array, id: number): Uint8Array {
  setU16(frame, ID_AT, id);
  setU16(frame, ID_AT + 2, id >>> 16);
  return frame;
}

/** Without a `key` it writes 0, and reads a frame of any call. */
function envelopeFor(kind: keyof typeof KINDS, key?: number): Envelope {
  const { subject, outcome } = KINDS[kind];
  const outer = envelopeOf({ framing: 'darkrift', tag: SERVER_TAG, subject }, 1);
  return {
    open(writer) {
      outer.open(writer);
      const at = writer.reserve(OUTCOME_AT - ADDRESS_AT);
      writer.view.setUint32(at, key ?? 0, true);
      writer.view.setUint32(at + ID_AT - ADDRESS_AT, 0);
      if (outcome !== undefined) writer.byte(outcome);
    },
    close: (writer, size) => outer.close(writer, size),
    enter(reader, frame) {
      outer.enter(reader, frame);
      reader.take(OUTCOME_AT - ADDRESS_AT);
      if (key !== undefined && callFrame.key(frame) !== key) misfit('has another tag or subject than the frame');
      if (outcome !== undefined && frame[reader.take(1)] !== outcome) misfit(`needs a ${kind}, which the frame is not`);
    },
  };
}

/** Encodes and decodes a call's requests or replies. A frame's id is 0 until `numberCall` sets it. */
export const callCodec = (name: string, kind: 'request' | 'reply', key: number, layout: SignatureCodec): FrameCodec =>
  createFrameCodec(name, envelopeFor(kind, key), [layout]);

export interface Decline {
  code: string;
  message: string;
}

const DECLINE = /* @__PURE__ */ layOut({ code: t.string, message: t.string });
const declineCodec = /* @__PURE__ */ createFrameCodec<Decline, Decline>('Declined', envelopeFor('decline'), [
  new SignatureCodec(undefined, DECLINE.codec),
]);

/** The answer that declines the call with this key and id. */
export function encodeDecline(key: number, id: number, decline: Decline): Uint8Array {
  const frame = declineCodec.encode(decline);
  frame[ADDRESS_AT] = key;
  setU16(frame, ADDRESS_AT + 1, key >>> 8);
  return numberCall(frame, id);
}

export const decodeDecline = (frame: Uint8Array): Decline => declineCodec.decode(frame);

/** A call's request and its answers, described as the packets that they are on the wire, for the inspector. */
export function packetsOfCall(call: CallDescription): { request: PacketDescription; answer: PacketDescription } {
  const { name, doc, tag, subject } = call;
  const fixed = (name: string, ...bytes: number[]): FieldDescription => ({
    name,
    type: { kind: 'fixed', hex: toHex(Uint8Array.from(bytes)) },
  });
  const head = [fixed('call', tag, subject, subject >> 8), { name: 'call id', type: t.u32.type }];
  const shared = { name, doc, framing: 'darkrift', tag: SERVER_TAG } as const;
  return {
    request: {
      ...shared,
      subject: ServerSubject.call,
      sentBy: 'client',
      signatures: [{ name: 'request', fields: [...head, ...call.request] }],
    },
    answer: {
      ...shared,
      subject: ServerSubject.answer,
      sentBy: 'server',
      signatures: [
        { name: 'reply', fields: [...head, fixed('outcome', KINDS.reply.outcome), ...call.reply] },
        { name: 'declined', fields: [...head, fixed('outcome', KINDS.decline.outcome), ...DECLINE.fields] },
      ],
    },
  };
}
