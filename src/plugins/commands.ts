import { messageOf, RealmgateError, suggest } from '../wire/index.js';
import type { Scope } from './scope.js';
import { defineService } from './services/service.js';

export interface Command {
  help: string;
  /** What follows its name, such as `<player> [reason...]`. */
  usage?: string;
  /** Another plugin's command of the same name takes its place, where that would otherwise be an error. */
  yields?: boolean;
  /** Gets the words after the command's name, and who typed them. Text that it returns is the output. */
  run: (words: string[], by: string) => unknown;
}

/** The console's commands. Their names ignore letter case. */
export interface Commands {
  /** The returned function takes it away before its plugin unloads. */
  add(name: string, command: Command): () => void;
  list(): { name: string; usage: string; help: string; plugin: string }[];
  /** `by` names the caller in audit lines. */
  run(line: string, by?: string): Promise<string>;
}

export const Commands = defineService<Commands>('commands');

/** A quote counts only at the start of a word or after `=`, so that "don't" needs none. */
const WORD = /([^\s"'=]+=)?(?:"((?:\\.|[^"\\])*)"|'([^']*)')(?=\s|$)|\S+/g;

/** Splits a console line at spaces. Quotes hold a word together, and inside double ones `\"` is a quote. */
export function wordsOf(line: string): string[] {
  return Array.from(line.matchAll(WORD), ([whole, key = '', double, single]) => {
    const quoted = double?.replace(/\\(["\\])/g, '$1') ?? single;
    if (quoted !== undefined) return key + quoted;
    if (/^([^\s"'=]+=)?"[^"]*$/.test(whole) && line.split('"').length % 2 === 0)
      throw new RealmgateError('invalid', `The quote in ${whole} is never closed.`);
    return whole;
  });
}

export function createCommands(): (scope: Scope) => Commands {
  const firm = new Map<string, Command & { plugin: string }>();
  const yielding: typeof firm = new Map();
  const all = () => new Map([...yielding, ...firm]);

  async function run(line: string, by = 'console'): Promise<string> {
    const [name, ...words] = wordsOf(line);
    if (name === undefined) return '';
    const commands = all();
    const command = commands.get(name.toLowerCase());
    if (!command) {
      const hint = suggest(name, [...commands.keys()]) || ' Try "help".';
      throw new RealmgateError('not_found', `Unknown command "${name}".${hint}`);
    }
    try {
      const output = await command.run(words, by);
      return typeof output === 'string' ? output : '';
    } catch (error) {
      if (error instanceof RealmgateError) throw error;
      throw new RealmgateError('plugin', `Plugin "${command.plugin}" failed in ${name}: ${messageOf(error)}`);
    }
  }

  return (scope) => ({
    run,
    list: () => Array.from(all(), ([name, { usage = '', help, plugin }]) => ({ name, usage, help, plugin })),
    add(name, command) {
      const key = name.toLowerCase();
      if (!/^[^\s"'@]\S*$/.test(key))
        throw new RealmgateError('plugin', `A command's name is one word, not "${name}".`);
      const metered = scope.meter((words: string[], by: string) => command.run(words, by));
      const entry = { ...command, run: metered, plugin: scope.plugin };
      const commands = command.yields ? yielding : firm;
      return scope.register(() => {
        const rival = commands.get(key)?.plugin;
        if (rival)
          throw new RealmgateError('plugin', `Both "${rival}" and "${scope.plugin}" add the command "${key}".`);
        commands.set(key, entry);
        return () => commands.delete(key);
      });
    },
  });
}
