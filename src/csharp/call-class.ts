import { type CallDescription, resolveSignature } from '../packets/index.js';
import { RUNTIME } from './code.js';
import { ClassMembers, INHERITED, READER, WRITER } from './members.js';
import { block, literal, NameScope, spaced, summary } from './text.js';

/** What a call's class has besides its fields. */
export const CALL_MEMBERS = ['Reply', 'ReadReply', 'Write'] as const;

function replyClass({ reply }: CallDescription): string[] {
  const layout = resolveSignature({ fields: reply }).members;
  const members = new ClassMembers(new NameScope(['Reply', ...INHERITED]), layout);
  const read = ['var value = new Reply();', ...members.read('value', layout), 'return value;'];
  const body = [members.fields, ...members.nestedTypes, block(`internal static Reply ReadFrom(${READER})`, read)];
  return block('public sealed partial class Reply', spaced(body));
}

/** A class whose fields are the request's, with the class `Reply` inside it. */
export function callClass(call: CallDescription, name: string): string[] {
  const names = new NameScope([name, ...INHERITED, ...CALL_MEMBERS]);
  const members = new ClassMembers(names, resolveSignature({ fields: call.request }).members);
  const body = spaced([
    members.fields,
    ...members.nestedTypes,
    replyClass(call),
    [`public ${name}() : base(${literal(call.name)}, ${call.tag}, ${call.subject}) { }`],
    block(`protected override void Write(${WRITER})`, members.write()),
    [`protected override Reply ReadReply(${READER}) => Reply.ReadFrom(reader);`],
  ]);
  return [...summary(call.doc), ...block(`public sealed partial class ${name} : ${RUNTIME}.Call<${name}.Reply>`, body)];
}
