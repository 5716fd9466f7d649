/** A function that a program defines. */
export type Compiled<Subject, Result> = (subject: Subject) => Result;

/**
 * JavaScript under construction. Whatever comes from a rule or its host is handed to the code as a constant, so the
 * source holds only this folder's own fragments and numbered identifiers. Tests of one shape thus have the same
 * source, and the engine optimises it once for them all.
 */
export class Program {
  private readonly constants = new Map<unknown, string>();
  private readonly functions: string[] = [];
  private locals: string[] = [];

  /** An identifier that holds `value`. */
  constant(value: unknown): string {
    const name = this.constants.get(value) ?? `c${this.constants.size}`;
    this.constants.set(value, name);
    return name;
  }

  /** Code that calls `callee` with the given pieces of code. */
  call(callee: unknown, ...args: string[]): string {
    return `${this.constant(callee)}(${args.join(', ')})`;
  }

  /** A new variable of the function being defined, `undefined` at the start of each call. */
  local(): string {
    const name = `v${this.locals.length}`;
    this.locals.push(name);
    return name;
  }

  /** Adds a function of `subject` and gives its identifier. */
  define(writeBody: () => string): string {
    const outer = this.locals;
    this.locals = [];
    const body = writeBody();
    const name = `f${this.functions.length}`;
    this.functions.push(`const ${name} = (subject) => { let ${['row', ...this.locals].join(', ')}; ${body} };`);
    this.locals = outer;
    return name;
  }

  /** Compiles the program. The caller vouches for what `entry` returns. */
  link<Result>(entry: string): Compiled<unknown, Result> {
    const constants = [...this.constants.values()].map((name, index) => `const ${name} = constants[${index}];`);
    const source = [`'use strict';`, ...constants, ...this.functions, `return ${entry};`].join('\n');
    // eslint-disable-next-line @typescript-eslint/no-implied-eval -- a function of its own lets the engine inline a rule's readers
    const create = new Function('constants', source) as (constants: unknown[]) => Compiled<unknown, Result>;
    return create([...this.constants.keys()]);
  }
}
