import { z } from 'zod';
import { coverageOf, describeUnreachable } from '../../plugins/index.js';
import type { Command, Commands, Operation, OperationCommand, Operations } from '../../plugins/index.js';
import { RealmgateError } from '../../wire/index.js';
import { formatOutput } from './table.js';

const answers = z.object({ processes: z.array(z.object({ process: z.string(), output: z.looseObject({}) })) });

/** A word is text where its key takes text, and otherwise JSON such as `30` or `true`. */
function valueOf(word: string, schema: z.core.$ZodType | undefined): unknown {
  const takesAnything = schema && z.safeParse(schema, {}).success;
  if (!schema || (!takesAnything && z.safeParse(schema, word).success)) return word;
  try {
    return JSON.parse(word);
  } catch {
    return word;
  }
}

function inputOf(words: string[], name: string, { usage = '', input }: OperationCommand, operation: Operation): object {
  const shape: z.ZodRawShape = operation.input.shape;
  const given = new Map<string, string>();
  const rest = words.filter((word) => {
    const [, key = '', value = ''] = /^(\w+)=(.*)$/s.exec(word) ?? [];
    return !(Object.hasOwn(shape, key) && given.set(key, value));
  });
  const misuse = () => new RealmgateError('invalid', `Usage: ${name} ${usage}`.trim());
  for (const [, bracket, key = '', dots] of usage.matchAll(/([<[])(\w+)(\.\.\.)?/g)) {
    if (given.has(key)) continue;
    if (rest.length > 0) given.set(key, rest.splice(0, dots ? Infinity : 1).join(' '));
    else if (bracket === '<') throw misuse();
  }
  if (rest.length > 0) throw misuse();
  return { ...Object.fromEntries([...given].map(([key, word]) => [key, valueOf(word, shape[key])])), ...input };
}

function shown(output: unknown, { chosen }: Operation, columns: string[] | undefined): string {
  const processes = chosen && answers.safeParse(output).data?.processes;
  if (!processes) return formatOutput(output, columns);
  if (processes.length === 1) return formatOutput(processes[0]?.output, columns);
  const rows = processes.map((answer) => ({ process: answer.process, ...answer.output }));
  return formatOutput(rows, columns && ['process', ...columns]);
}

function commandOf(name: string, command: OperationCommand, operation: Operation, operations: Operations): Command {
  const { usage, help = operation.summary, columns, yields } = command;
  return {
    usage,
    help,
    yields,
    async run(words, by) {
      const output = await operations.run(operation, inputOf(words, name, command, operation), by);
      return [shown(output, operation, columns), describeUnreachable(coverageOf(output))].filter(Boolean).join('\n');
    },
  };
}

/** Gives every operation, now and later, the commands that its declaration names. */
export function deriveCommands(operations: Operations, commands: Commands): void {
  operations.each((operation) => {
    const removals: (() => void)[] = [];
    const removeAll = () => removals.forEach((remove) => remove());
    try {
      for (const [name, command] of Object.entries(operation.commands ?? {}))
        removals.push(commands.add(name, commandOf(name, command, operation, operations)));
    } catch (error) {
      removeAll();
      throw error;
    }
    return removeAll;
  });
}
