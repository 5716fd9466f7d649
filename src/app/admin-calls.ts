import type { z } from 'zod';
import type { Coverage, Operation, Operations } from '../plugins/index.js';
import { builtInOperations } from './built-ins.js';

type Call<O extends Operation> = (
  ...input: Record<string, never> extends z.input<O['input']> ? [z.input<O['input']>?] : [z.input<O['input']>]
) => Promise<z.output<O['output']> & Coverage>;

/** The operations that REST offers, as typed calls. */
export type AdminCalls = { [Name in keyof typeof builtInOperations]: Call<(typeof builtInOperations)[Name]> };

export function adminCalls(operations: () => Operations, by: string): AdminCalls;
export function adminCalls(operations: () => Operations, by: string): object {
  const callOf = (operation: Operation) => async (input?: unknown) => operations().run(operation, input ?? {}, by);
  return Object.fromEntries(Object.entries(builtInOperations).map(([name, operation]) => [name, callOf(operation)]));
}
