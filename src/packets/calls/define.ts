import { messageOf } from '../../wire/index.js';
import { describeValue, throwPacketError } from '../codecs/misfit.js';
import type { NoFields, OrNothing } from '../define.js';
import { leavesOf, type CallDescription } from '../description.js';
import { layOut, type Fields, type FieldsIn, type FieldsOut } from '../field.js';
import { darkriftFrame } from '../framings/darkrift.js';
import { SignatureCodec, type FrameCodec } from '../packet.js';
import { callCodec, callKeyOf } from './frames.js';

export interface CallDeclaration<Request extends Fields = Fields, Reply extends Fields = Fields> {
  name: string;
  doc?: string;
  tag: number;
  subject: number;
  /** What the client sends. */
  request?: Request;
  /** What the server answers with. */
  reply?: Reply;
}

/** A declared call: a packet from a client that the server answers. Plain `Call` is any call. */
export interface Call<RequestIn = never, RequestOut = unknown, ReplyIn = never, ReplyOut = unknown> {
  readonly name: string;
  readonly description: CallDescription;
  readonly request: FrameCodec<RequestIn, RequestOut>;
  readonly reply: FrameCodec<ReplyIn, ReplyOut>;
}

const KEYS = ['name', 'doc', 'tag', 'subject', 'request', 'reply'];

/** Declares a call, which gives the types and codecs of its request and its reply, and its description. */
export function defineCall<Request extends Fields = NoFields, Reply extends Fields = NoFields>(
  declaration: CallDeclaration<Request, Reply>,
): Call<OrNothing<FieldsIn<Request>>, FieldsOut<Request>, OrNothing<FieldsIn<Reply>>, FieldsOut<Reply>>;
export function defineCall(declaration: CallDeclaration): Call {
  const { name, doc, tag, subject } = declaration;
  if (typeof name !== 'string' || name === '') throwPacketError('A call needs a name.');
  try {
    if ('header' in declaration) throwPacketError('A call has a tag and a subject, since only DarkRift carries calls.');
    const unknown = Object.keys(declaration).find((key) => !KEYS.includes(key));
    if (unknown !== undefined) throwPacketError(`${describeValue(unknown)} is not one of ${KEYS.join(', ')}.`);
    // This throws for a tag or a subject that is out of range.
    darkriftFrame({ tag, subject });
    const [request, reply] = [layOut(declaration.request ?? {}), layOut(declaration.reply ?? {})];
    const description = { name, tag, subject, ...(doc && { doc }), request: request.fields, reply: reply.fields };
    checkCallFields(description);
    const key = callKeyOf(description);
    return {
      name,
      description,
      request: callCodec(name, 'request', key, new SignatureCodec(undefined, request.codec)),
      reply: callCodec(`${name} (reply)`, 'reply', key, new SignatureCodec(undefined, reply.codec)),
    };
  } catch (error) {
    return throwPacketError(`${name}: ${messageOf(error)}`);
  }
}

export function checkCallFields({ request, reply }: CallDescription): void {
  if (leavesOf([...request, ...reply]).some(({ kind }) => kind === 'object'))
    throwPacketError('A BinaryFormatter field is the whole body of a packet, so a call cannot have one.');
}
