import { z } from 'zod';
import type { Operation } from './operation.js';

/** What an operation on many processes adds to its output, be that an object or a list. */
export interface Coverage {
  /** The processes that it left out because they do not answer. Not there if it reached all. */
  unreachable?: string[];
}

const coverage = z.array(z.string()).optional().describe('The processes that were left out for not answering.');

/** Reads the `unreachable` list from an output of any type. */
export const coverageOf = (output: unknown): Coverage =>
  output instanceof Object && 'unreachable' in output
    ? { unreachable: coverage.safeParse(output.unreachable).data }
    : {};

/** The schema of what an operation answers, which may be more than its handler gives. */
export const answerOf = (operation: Operation): z.ZodType => {
  const { output } = operation;
  const isSpread = operation.everywhere !== undefined || operation.chosen;
  return isSpread && output instanceof z.ZodObject ? output.safeExtend({ unreachable: coverage }) : output;
};

/** The sentence that tells an operator of those processes, or nothing. */
export const describeUnreachable = ({ unreachable }: Coverage): string =>
  unreachable?.length ? `Left out, for not answering: process ${unreachable.join(', ')}.` : '';

/** Adds the list to a copy, since the output may be a plugin's own object. A bare number or text cannot carry it. */
export function withUnreachable(output: unknown, unreachable: string[]): unknown {
  if (unreachable.length === 0 || typeof output !== 'object' || output === null) return output;
  return Object.assign(Array.isArray(output) ? [] : {}, output, { unreachable });
}
