import type { FieldDescription, LeafType, Signature } from '../packets/index.js';
import { typesOf } from './field-types.js';
import { annotationError } from './source.js';
import type { StepOf } from './steps.js';
import { isVariant, type SignatureSteps } from './walk.js';

/** The layout that one route through a packet writes. */
export function signatureOf(route: SignatureSteps): Signature {
  const fields: FieldDescription[] = [];
  let repeat: { opener: StepOf<'field'>; fields: FieldDescription[] } | undefined;
  let isInFormat = false;

  for (const step of route) {
    if (isVariant(step)) {
      if (repeat) throw annotationError(step, 'A variant cannot start inside a repeated group.');
      if (step.subCategory) fields.push({ name: 'Sub-category', type: { kind: 'fixed', hex: step.subCategory } });
      continue;
    }
    if (step.opensRepeat) {
      if (repeat)
        throw annotationError(step, `Repeated groups cannot nest. One is open since "${repeat.opener.name}".`);
      repeat = { opener: step, fields: [] };
    }
    (repeat?.fields ?? fields).push(...typesOf(step, isInFormat).map((type) => describe(step, type)));
    isInFormat ||= step.call ? /^writeformat$/i.test(step.call.name) : !!step.isFormat;
    if (step.closesRepeat) {
      if (!repeat) throw annotationError(step, 'Mark[REPEAT_END] has no Mark[REPEAT_START] before it.');
      if (repeat.fields.every(mayBeEmpty)) throw annotationError(step, 'A repeated group must take at least one byte.');
      const of = { kind: 'struct', fields: repeat.fields } as const;
      fields.push({ name: `${repeat.opener.name} list`, type: { kind: 'array', of, length: 'rest' } });
      repeat = undefined;
    }
  }
  if (repeat) throw annotationError(repeat.opener, 'Mark[REPEAT_START] has no Mark[REPEAT_END] after it.');
  checkArguments(route.filter((step) => step.kind === 'field'));

  const names = route.filter(isVariant).map(({ name }) => name);
  return { ...(names.length > 0 && { name: names.join(', ') }), fields };
}

const mayBeEmpty = ({ type }: FieldDescription): boolean =>
  (type.kind === 'padding' && type.bytes === 0) || (type.kind === 'bytes' && type.length === 'rest');

function describe({ name, notes, isFormat }: StepOf<'field'>, type: LeafType): FieldDescription {
  // A format that is not a plain u32, such as a fixed id or a parameter, still names a template.
  return { name, type, ...notes, ...(isFormat && type.kind !== 'template' && { lookup: { table: 'FS' } }) };
}

function checkArguments(fields: StepOf<'field'>[]): void {
  const marks = new Set(fields.map(({ notes }) => notes.mark));
  for (const field of fields) {
    const missing = field.notes.display?.args?.find((arg) => arg.startsWith('@') && !marks.has(arg));
    if (missing)
      throw annotationError(field, `Fn asks for ${missing}, but no field of the packet has Mark[Param,${missing}].`);
  }
}
