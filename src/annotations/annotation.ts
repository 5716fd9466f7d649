// What one comment says.
import type { FieldNotes } from '../packets/index.js';
import type { BlockComment } from './scan.js';
import { annotationError, type SourceLine } from './source.js';
import { listOf, oneOf, Tags } from './tags.js';

export interface PacketNote {
  kind: 'packet';
  name: string;
  isDisabled: boolean;
  isLast: boolean;
}

export interface FieldNote {
  kind: 'field';
  name: string;
  isDisabled?: boolean;
  isLast?: boolean;
  isFormat?: boolean;
  opensRepeat?: boolean;
  closesRepeat?: boolean;
  shownAs?: 'Num' | 'UNum' | 'GBK' | 'raw';
  length?: number | 'rest';
  /** The value of `NoCodeSign`. */
  sign?: string;
  notes: FieldNotes;
}

export interface VariantNote extends Omit<PacketNote, 'kind'> {
  kind: 'variant';
  /** In hex. A variant that is told apart by its shape has none. */
  subCategory: string | undefined;
  jump: string[];
}

export type Annotation =
  | PacketNote
  | FieldNote
  | VariantNote
  | { kind: 'to'; name: string; path: string | undefined; isDisabled: boolean }
  | { kind: 'here'; name: string }
  | { kind: 'mark'; name: string; jump: string[] };

const TABLES = ['MAP', 'NPC', 'ITEM', 'SKILL', 'FS'];

/** The annotation in a comment, or nothing if it is an ordinary one. */
export function annotationIn(comment: BlockComment): Annotation | undefined {
  const text = comment.text
    .split('\n')
    .map((line) => line.trim().replace(/^\*+ ?/, ''))
    .join(' ')
    .trim();
  const [, name = '', colon, rest = ''] = /^([\p{L}\d_-]*)\s*(:?)\s*(.*)$/su.exec(text) ?? [];
  const hasTags = /\w\s*\[/.test(rest);
  const isOurs = /^JS(?:_|$)/i.test(name) && (hasTags || (colon === ':' && name.startsWith('JS')));
  if (name && !/^JS(?:_D|_SC|_F)?$/i.test(name) && /^(?:$|Jump\s*\[)/i.test(rest)) {
    return { kind: 'mark', name, jump: jumpOf(new Tags(comment, rest, ['Jump'])) };
  }
  if (!isOurs) return undefined;
  if (text.includes('\uFFFD'))
    throw annotationError(comment, 'This annotation is in another encoding. Name it, as in --encoding gbk.');
  switch (oneOf(comment, 'a kind of annotation', name, ['JS', 'JS_D', 'JS_SC', 'JS_F'])) {
    case 'JS':
      return fieldNote(comment, rest);
    case 'JS_D':
      return { kind: 'packet', ...heading(comment, new Tags(comment, rest, ['Desc', 'Mark'])) };
    case 'JS_SC':
      return variantNote(comment, rest);
    case 'JS_F':
      return fragmentNote(comment, rest);
  }
}

const jumpOf = (tags: Tags): string[] => tags.all('Jump').flatMap(listOf);

function nameOf(place: SourceLine, tags: Tags): string {
  const name = tags.get('Desc');
  if (name === undefined && !tags.isDisabled) throw annotationError(place, 'This annotation needs a name: Desc[name].');
  return name ?? '';
}

function heading(place: SourceLine, tags: Tags): Omit<PacketNote, 'kind'> {
  const marks = tags.all('Mark').map((mark) => oneOf(place, 'a mark of a packet or variant', mark, ['EOP']));
  return { name: nameOf(place, tags), isDisabled: tags.isDisabled, isLast: marks.length > 0 };
}

function variantNote(place: SourceLine, text: string): VariantNote {
  const [, byte, rest = ''] = /^(?:PT|(?:0x)?([\da-f]{2}))(?:\s+|$)(.*)$/is.exec(text) ?? [];
  if (byte === undefined && !/^PT(?:\s|$)/i.test(text)) {
    throw annotationError(
      place,
      'JS_SC starts with a sub-category of two hex digits, or with PT for a variant by shape.',
    );
  }
  const tags = new Tags(place, rest, ['Desc', 'Jump', 'Mark']);
  const note = { ...heading(place, tags), subCategory: byte?.toLowerCase(), jump: jumpOf(tags) };
  if (note.isLast && note.jump.length > 0)
    throw annotationError(place, 'A variant with Mark[EOP] has nowhere to Jump.');
  return { kind: 'variant', ...note };
}

function fragmentNote(place: SourceLine, text: string): Annotation {
  const tags = new Tags(place, text, ['To', 'Here', 'Desc']);
  const [to, here] = [tags.get('To'), tags.get('Here')];
  if ((to === undefined) === (here === undefined)) {
    throw annotationError(place, 'JS_F takes either To[Name@path/File.cs] or Here[Name].');
  }
  const value = to ?? here ?? '';
  const [name = '', path] = (/^([^@,]*)@(.*)$/.exec(value)?.slice(1) ?? listOf(value).reverse()).map((part) =>
    part.trim(),
  );
  return to === undefined ? { kind: 'here', name } : { kind: 'to', name, path, isDisabled: tags.isDisabled };
}

function fieldNote(place: SourceLine, text: string): FieldNote {
  const tags = new Tags(place, text, ['Desc', 'T', 'L', 'R', 'Fn', 'Mark', 'NoCodeSign']);
  const [shownAs, length, lookup, display] = (['T', 'L', 'R', 'Fn'] as const).map((name) => tags.get(name));
  const { isDisabled } = tags;
  const note: FieldNote = {
    kind: 'field',
    name: nameOf(place, tags),
    isDisabled,
    sign: tags.get('NoCodeSign'),
    notes: {},
  };

  if (shownAs) note.shownAs = oneOf(place, 'a value of T', shownAs, ['Num', 'UNum', 'GBK', 'raw'] as const);
  if (length) note.length = /^any$/i.test(length) ? 'rest' : Number(length);
  if (typeof note.length === 'number' && !(Number.isInteger(note.length) && note.length > 0)) {
    throw annotationError(place, `L takes a number of bytes or "any", not "${length ?? ''}".`);
  }
  if (lookup && display) throw annotationError(place, 'A field takes R or Fn, not both.');
  if (lookup) {
    const [table = '', ...columns] = listOf(lookup);
    note.notes.lookup = { table: oneOf(place, 'a table of R', table, TABLES), ...(columns.length > 0 && { columns }) };
  }
  if (display) {
    const [name = '', ...args] = listOf(display);
    if (/^(?:\.?writeFormat|parseFS)$/i.test(name)) note.isFormat = true;
    else note.notes.display = { name, ...(args.length > 0 && { args }) };
  }
  for (const [typed = '', label] of tags.all('Mark').map(listOf)) {
    const mark = oneOf(place, 'a mark of a field', typed, ['REPEAT_START', 'REPEAT_END', 'Param', 'EOP']);
    if (mark === 'REPEAT_START') note.opensRepeat = true;
    else if (mark === 'REPEAT_END') note.closesRepeat = true;
    else if (mark === 'EOP') note.isLast = true;
    else if (label?.startsWith('@')) note.notes.mark = label;
    else throw annotationError(place, 'Mark[Param] needs a label that starts with @, as in Mark[Param,@A].');
  }
  return note;
}
