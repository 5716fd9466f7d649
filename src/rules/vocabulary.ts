import { hasOwn, suggest } from '../wire/index.js';
import { quote, RuleError } from './rule-error.js';
import type { Name } from './syntax.js';

/** What a rule computes, and what a function's arguments arrive as. */
export type RuleValue = bigint | string;

// Methods, because TypeScript then lets a host declare narrower parameters: its own row type, or `name: string`.
interface HostFunctions<From> {
  read(from: From): unknown;
  call(subject: From, ...args: RuleValue[]): unknown;
}

/** Reads a value from a subject, or a field from a row. It must give a whole number, a bigint, a boolean or a string. */
export type RuleReader<From> = HostFunctions<From>['read'];

/** What `{name, …}` calls. It gives what a reader gives. */
export type RuleFunction<Subject> = HostFunctions<Subject>['call'];

/** What `[name, …]` counts. */
export interface RuleSet<Subject, Row = unknown> {
  rows(subject: Subject): Iterable<Row>;
  fields?: Readonly<Record<string, RuleReader<Row>>>;
  /** How much a row counts for; 1 if left out. */
  count?: RuleReader<Row>;
  /** Finds a field that `fields` lacks. */
  resolveField?(name: string): RuleReader<Row> | undefined;
}

/**
 * Everything that a rule's text can reach. A resolver serves a whole family of names: it is asked at compile time
 * for a name that its table lacks, and gives `undefined` if the name is unknown.
 */
export interface Vocabulary<Subject> {
  values?: Readonly<Record<string, RuleReader<Subject>>>;
  sets?: Readonly<Record<string, RuleSet<Subject>>>;
  functions?: Readonly<Record<string, RuleFunction<Subject>>>;
  resolveValue?(name: string): RuleReader<Subject> | undefined;
  resolveSet?(name: string): RuleSet<Subject> | undefined;
  resolveFunction?(name: string): RuleFunction<Subject> | undefined;
  /** Names that `resolveValue` knows, to suggest when one is misspelt. */
  suggestions?: readonly string[];
}

/** The names that a rule mentions, each once, in order of appearance. */
export interface RuleReads {
  readonly values: readonly string[];
  readonly sets: readonly string[];
  readonly functions: readonly string[];
}

/** One kind of name. It looks each up once, so that every part of a rule is bound to the same thing. */
class Namespace<T> {
  readonly found = new Map<string, T>();

  constructor(
    private readonly noun: string,
    private readonly table: Readonly<Record<string, T>> = {},
    private readonly resolve: (name: string) => T | undefined,
    private readonly hint: (name: string, known: string[]) => string,
  ) {}

  find({ name, place }: Name): T {
    const entry = this.found.get(name) ?? (hasOwn(this.table, name) ? this.table[name] : this.resolve(name));
    if (entry === undefined || entry === null) {
      const hint = this.hint(name, Object.keys(this.table));
      throw new RuleError('unknown-name', `Unknown ${this.noun} ${quote(name)}.${hint}`, place);
    }
    this.found.set(name, entry);
    return entry;
  }
}

/** Binds the names of one rule to a vocabulary. */
export class Bindings<Subject> {
  readonly values: Namespace<unknown>;
  readonly sets: Namespace<RuleSet<Subject>>;
  readonly functions: Namespace<unknown>;
  private readonly fields = new Map<string, Namespace<unknown>>();

  constructor(vocabulary: Vocabulary<Subject>) {
    const { values, sets = {}, functions = {}, suggestions = [] } = vocabulary;
    const hintValue = (name: string, known: string[]) => {
      if (hasOwn(sets, name)) return ` It is a set: write [${name}].`;
      if (hasOwn(functions, name)) return ` It is a function: write {${name}}.`;
      if (/^(?:true|false)$/i.test(name)) return ' Write 1 for true and 0 for false.';
      return suggest(name, [...known, ...suggestions]);
    };
    this.values = new Namespace<unknown>('value', values, (name) => vocabulary.resolveValue?.(name), hintValue);
    this.sets = new Namespace('set', sets, (name) => vocabulary.resolveSet?.(name), suggest);
    this.functions = new Namespace<unknown>(
      'function',
      functions,
      (name) => vocabulary.resolveFunction?.(name),
      suggest,
    );
  }

  fieldsOf(target: Name): Namespace<unknown> {
    const set = this.sets.find(target);
    const fields =
      this.fields.get(target.name) ??
      new Namespace<unknown>(`${target.name} field`, set.fields, (name) => set.resolveField?.(name), suggest);
    this.fields.set(target.name, fields);
    return fields;
  }

  reads(): RuleReads {
    const namesIn = ({ found }: { found: ReadonlyMap<string, unknown> }) => [...found.keys()];
    return { values: namesIn(this.values), sets: namesIn(this.sets), functions: namesIn(this.functions) };
  }
}
