import { type EntityDescription, resolveSignature, typeText } from '../packets/index.js';
import { RUNTIME } from './code.js';
import { stepSizeCode } from './leaves.js';
import { ClassMembers, INHERITED, READER } from './members.js';
import { block, literal, NameScope, spaced, summary } from './text.js';

/** What an entity's class has besides its fields. A class cannot have a member's name, so no entity gets one either. */
export const ENTITY_MEMBERS = ['Entity', 'Id', 'IsMine', 'ReadField', 'SetSteps', 'ClearFields'] as const;

/** A `switch` on `field`, with a case for each field that has statements. */
function switchOnField(statementsOfFields: readonly string[][]): string[] {
  const cases = statementsOfFields.flatMap((statements, index) =>
    statements.length > 0 ? block(`case ${index}:`, [...statements, 'break;']) : [],
  );
  return cases.length > 0 ? block('switch (field)', cases) : [];
}

/** The class of an entity type's copies. The runtime knows each field by its index, with the private ones last. */
export function entityClass(entity: EntityDescription, name: string): string[] {
  const fields = [...entity.fields, ...entity.private];
  // Each value has its own size in a frame, so no field's layout depends on another's.
  const layout = fields.flatMap((field) => resolveSignature({ fields: [field] }).members);
  const members = new ClassMembers(new NameScope([name, ...INHERITED, ...ENTITY_MEMBERS]), layout);
  const { codes } = members;

  const type = `${RUNTIME}.EntityType<${name}>`;
  const parts = fields.map((field, index) => {
    const flags = `${index >= entity.fields.length}, ${field.type.kind === 'optional'}`;
    return `new ${RUNTIME}.EntityField(${literal(field.name)}, ${literal(typeText(field.type))}, ${flags})`;
  });
  const declaration = [`${literal(entity.name)}, ${entity.type}, () => new ${name}()`, ...parts];
  const reads = codes.map(({ name: member, label, code }) => code.read(`this.${member}`, label));
  const steps = codes.map(({ name: member }, index) => {
    const declared = fields[index]?.type;
    if (declared?.kind !== 'quantized') return [];
    return [`this.${member} = ${RUNTIME}.Steps.ToQuantized(steps, ${stepSizeCode(declared.step)});`];
  });
  const clears = codes.flatMap(({ name: member, code }) =>
    code.type ? `this.${member} = default(${code.type});` : [],
  );

  const body = spaced([
    members.fields,
    ...members.nestedTypes,
    [
      `public static readonly ${type} Entity = new ${type}(`,
      ...declaration.map((part, index) => `    ${part}${index + 1 < declaration.length ? ',' : ');'}`),
    ],
    block(`protected override void ReadField(int field, ${READER})`, switchOnField(reads)),
    block('protected override void SetSteps(int field, long steps)', switchOnField(steps)),
    block('protected override void ClearFields()', clears),
  ]);
  return [...summary(entity.doc), ...block(`public sealed partial class ${name} : ${RUNTIME}.EntityCopy`, body)];
}
