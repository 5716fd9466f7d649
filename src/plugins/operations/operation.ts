import type { z } from 'zod';

/** What a token may do. Each includes those before it. */
export const ACCESS_LEVELS = ['look', 'moderate', 'admin'] as const;
export type Access = (typeof ACCESS_LEVELS)[number];

export const allows = (held: Access, needed: Access): boolean =>
  ACCESS_LEVELS.indexOf(held) >= ACCESS_LEVELS.indexOf(needed);

/** An admin action, declared once. Its REST route, audit line, embedding call and forwarding derive from this. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  /** Such as `PATCH /admin/channels/:id`. It is also the operation's identity. Anything but a GET is audited. */
  route: `${'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'} /admin/${string}`;
  summary: string;
  /** The least access that a token needs for it. Left out: `admin`, or `look` for a GET of Realmgate's own. */
  access?: Access;
  /** The path's parameters together with the body or the query. */
  input: Input;
  output: Output;
  /** The most bytes that its REST body may have. Left out: 64 KiB. */
  bodyLimit?: number;
  /** Runs it in every process, and joins the answers of those that did not say `not_found`. */
  everywhere?(outputs: [z.output<Output>, ...z.output<Output>[]], input: z.output<Input>): z.output<Output>;
  /** Tries one process after another, until one does not say `not_found`. */
  anywhere?: true;
  /**
   * Lets the input's `process` choose where it runs: a process's id, or `all`. Its output is then an object that also
   * has `processes`, with the answer of each.
   */
  chosen?: true;
  /** With workers, a `chosen` operation that names no process runs in all of them, since chance picks the one that is asked. */
  inEachWorker?: true;
  /** What the audit line shows in place of the input, where that may hold a secret under an innocent name. With this, a GET is audited too. */
  audit?(input: z.output<Input>): object;
  /** What the stored audit line adds from the output, where the input does not say whom or what it affected. */
  auditOutput?(output: z.output<Output>): object;
  /** The console commands that run it, by name. */
  commands?: Record<string, OperationCommand>;
}

/** How a console line becomes an operation's input. Any key may also be given as a word `key=value`. */
export interface OperationCommand {
  /** The keys that its words stand for, such as `<id> [seconds] [message...]`. `...` takes the rest of the line. */
  usage?: string;
  /** Left out: the operation's summary. */
  help?: string;
  /** Values that the command itself stands for. */
  input?: Record<string, unknown>;
  /** The keys of the output to show. Left out: all. */
  columns?: string[];
  /** Another plugin's command of the same name takes its place. */
  yields?: boolean;
}

/** Declares an admin action for `Operations.handle`. It returns its argument, and is there for the types. */
export const defineOperation = <Input extends z.ZodObject, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
): Operation<Input, Output> => operation;
