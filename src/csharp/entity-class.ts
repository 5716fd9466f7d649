import { type EntityDescription, leavesOf, resolveSignature, smoothFieldsOf, typeText } from '../packets/index.js';
import { cloneCode, RUNTIME, sameCode, VALUES } from './code.js';
import { stepSizeCode } from './leaves.js';
import { ClassMembers, INHERITED, READER } from './members.js';
import { block, literal, NameScope, spaced, summary } from './text.js';

/** What an entity's class has besides its fields. A class cannot have a member's name, so no entity gets one either. */
export const ENTITY_MEMBERS = ['Entity', 'Id', 'IsMine'] as const;
/** This cannot clash with a user's name, since `NameScope` never puts a letter after an underscore. */
const ACCESS_CLASS = 'Field_Access';

/** A `switch` on `field`, with a case for each field that has statements. */
function switchOnField(statementsOfFields: readonly string[][]): string[] {
  const cases = statementsOfFields.flatMap((statements, index) => {
    if (statements.length > 1) return block(`case ${index}:`, [...statements, 'break;']);
    return statements.map((one) => `case ${index}: ${one}${one.startsWith('return ') ? '' : ' break;'}`);
  });
  return cases.length > 0 ? block('switch (field)', cases) : [];
}

/** A double as a value of a smooth field's C# type. */
function narrowed(type = 'double'): string {
  if (type === 'double' || type === 'float') return `(${type})value`;
  return `(${type})${VALUES}.Whole(value, ${type}.MinValue, ${type}.MaxValue)`;
}

/** The runtime's `EntityAccess`, which knows each field by its index. */
function accessClass(entity: EntityDescription, name: string, { codes }: ClassMembers): string[] {
  const smooth = smoothFieldsOf(entity).map((field) => field.name);
  const declared = [...entity.fields, ...entity.private];
  const fields = codes.map(({ name: member, label, code }, index) => ({
    ours: `ours.${member}`,
    theirs: `theirs.${member}`,
    label,
    code,
    type: declared[index]?.type,
    isSmooth: smooth.includes(declared[index]?.name ?? ''),
  }));
  type Statements = (field: (typeof fields)[number]) => string[];
  const byField = (statements: Statements) => switchOnField(fields.map(statements));
  const method = (head: string, parameters: string[], body: string[]) => {
    const hasOther = parameters[0] === 'other';
    const all = ['copy', ...parameters].map((one) => (one.includes(' ') ? one : `${RUNTIME}.EntityCopy ${one}`));
    const casts = `${name} ours = (${name})copy${hasOther ? `, theirs = (${name})other` : ''};`;
    return block(
      `public override ${head}(${all.join(', ')})`,
      body.some((line) => line.includes('ours.')) ? [casts, ...body] : body,
    );
  };

  const reads = byField(({ ours, label, code }) => code.read(ours, label));
  const steps = byField(({ ours, type }) =>
    type?.kind === 'quantized' ? [`${ours} = ${RUNTIME}.Steps.ToQuantized(steps, ${stepSizeCode(type.step)});`] : [],
  );
  const clears = fields.map(({ ours, code }) => `${ours} = default(${code.type});`);
  const shares = fields.map(({ ours, theirs }) => `${ours} = ${theirs};`);
  const gets = byField(({ ours, isSmooth }) => (isSmooth ? [`return ${ours};`] : []));
  const sets = byField(({ ours, code, isSmooth }) => (isSmooth ? [`${ours} = ${narrowed(code.type)};`] : []));
  const clones = byField(({ ours, theirs, code }) => [`${ours} = ${cloneCode(code, ours, theirs)};`]);
  const sames = byField(({ ours, theirs, code }) => [`return ${sameCode(code, ours, theirs, 'isRounded')};`]);
  const methods = spaced([
    [`public override ${RUNTIME}.EntityCopy New() => new ${name}();`],
    method('void Read', ['int field', READER], reads),
    method('void SetSteps', ['int field', 'long steps'], steps),
    method('void Clear', [], clears),
    method('void Share', ['other'], shares),
    method('double GetNumber', ['int field'], [...gets, 'return 0;']),
    method('void SetNumber', ['int field', 'double value'], sets),
    method('void Clone', ['other', 'int field'], clones),
    method('bool IsSame', ['other', 'int field', 'bool isRounded'], [...sames, 'return true;']),
  ]);
  return block(`sealed class ${ACCESS_CLASS} : ${RUNTIME}.EntityAccess`, methods);
}

/** The runtime's `EntityField`s, with the private ones last. */
function fieldDeclarations(entity: EntityDescription): string[] {
  const smooth = smoothFieldsOf(entity).map(({ name }) => name);
  return [...entity.fields, ...entity.private].map((field, index) => {
    const traits = Object.entries({
      Private: index >= entity.fields.length,
      Optional: field.type.kind === 'optional',
      Smooth: smooth.includes(field.name),
      Angle: field.type.kind === 'angle',
      HoldsFloat: leavesOf([field]).some((leaf) => leaf.kind === 'float' && leaf.bytes === 4),
    }).flatMap(([trait, has]) => (has ? `${RUNTIME}.FieldTraits.${trait}` : []));
    const parts = [literal(field.name), literal(typeText(field.type)), traits.join(' | ') || '0'];
    return `new ${RUNTIME}.EntityField(${parts.join(', ')})`;
  });
}

/** The class of an entity type's copies. */
export function entityClass(entity: EntityDescription, name: string): string[] {
  // Each value has its own size in a frame, so no field's layout depends on another's.
  const layout = [...entity.fields, ...entity.private].flatMap((one) => resolveSignature({ fields: [one] }).members);
  const members = new ClassMembers(new NameScope([name, ...INHERITED, ...ENTITY_MEMBERS]), layout);
  const type = `${RUNTIME}.EntityType<${name}>`;
  const declaration = [`${literal(entity.name)}, ${entity.type}, new ${ACCESS_CLASS}()`, ...fieldDeclarations(entity)];
  const body = spaced([
    members.fields,
    ...members.nestedTypes,
    [
      `public static readonly ${type} Entity = new ${type}(`,
      ...declaration.map((part, index) => `    ${part}${index + 1 < declaration.length ? ',' : ');'}`),
    ],
    accessClass(entity, name, members),
  ]);
  return [...summary(entity.doc), ...block(`public sealed partial class ${name} : ${RUNTIME}.EntityCopy`, body)];
}
