import { type PacketDescription, resolveSignature } from '../packets/index.js';
import { RealmgateError } from '../wire/index.js';
import { RUNTIME } from './code.js';
import { ClassMembers, INHERITED, READER, WRITER } from './members.js';
import { addressCode } from './packet-class.js';
import { block, literal, NameScope, spaced, summary } from './text.js';

/** What an input's class has besides its fields. */
// prettier-ignore
export const INPUT_MEMBERS = [
  'Declaration', 'Read', 'Write', 'Step', 'Declared', 'ReadDeclared', 'WriteDeclared', 'StepDeclared',
] as const;

/** A class whose fields are what the player presses. `entityClasses` gives each entity type's class in full. */
export function inputClass(input: PacketDescription, name: string, entityClasses: Map<string, string>): string[] {
  const { entity: steered = '', rate } = input.steers ?? {};
  const refuse = (problem: string): never => {
    throw new RealmgateError('packet', `The input ${input.name} ${problem}`);
  };
  const entity =
    entityClasses.get(steered) ?? refuse(`steers ${steered}, which is not among the declarations. Export it too.`);
  const value = input.signatures[0]?.fields.at(-1)?.type;
  const fields = value?.kind === 'struct' ? value.fields : refuse('does not end in the struct of its fields.');
  const layout = resolveSignature({ fields }).members;
  const members = new ClassMembers(new NameScope([name, ...INHERITED, ...INPUT_MEMBERS]), layout);
  const body = spaced([
    members.fields,
    ...members.nestedTypes,
    [
      `static readonly ${RUNTIME}.InputType declaration = new ${RUNTIME}.InputType(`,
      `    ${literal(input.name)}, ${addressCode(input)}, ${entity}.Entity, ${rate}, () => new ${name}());`,
    ],
    [`protected override ${RUNTIME}.InputType Declaration => declaration;`],
    block(`protected override void Read(${READER})`, members.read('this', layout)),
    block(`protected override void Write(${WRITER})`, members.write()),
  ]);
  return [
    ...summary(input.doc),
    ...block(`public sealed partial class ${name} : ${RUNTIME}.EntityInput<${entity}>`, body),
  ];
}
