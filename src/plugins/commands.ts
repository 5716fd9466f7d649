import { RealmgateError, suggest } from '../wire/index.js';
import type { Scope } from './scope.js';
import { defineService } from './service.js';

export interface Command {
  help: string;
  /** Gets the words after the command's name. Text that it returns is the output. */
  run: (words: string[]) => unknown;
}

/** The console's commands. Their names ignore letter case. */
export interface Commands {
  add(name: string, command: Command): void;
  run(line: string): Promise<string>;
}

export const Commands = defineService<Commands>('commands');

export function createCommands(): (scope: Scope) => Commands {
  const commands = new Map<string, Command & { plugin: string }>();

  async function run(line: string): Promise<string> {
    const [name = '', ...words] = line.trim().split(/\s+/);
    const command = commands.get(name.toLowerCase());
    if (!command)
      throw new RealmgateError('not_found', `Unknown command "${name}".${suggest(name, [...commands.keys()])}`);
    const output = await command.run(words);
    return typeof output === 'string' ? output : '';
  }

  return (scope) => ({
    run,
    add(name, command) {
      const key = name.toLowerCase();
      scope.register(() => {
        const rival = commands.get(key)?.plugin;
        if (rival)
          throw new RealmgateError('plugin', `Both "${rival}" and "${scope.plugin}" add the command "${key}".`);
        commands.set(key, { ...command, plugin: scope.plugin });
        return () => commands.delete(key);
      });
    },
  });
}
