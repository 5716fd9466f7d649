import { Commands, Health, Operations, type Command, type Context } from '../../plugins/index.js';
import { RealmgateError } from '../../wire/index.js';
import { adminCalls } from '../admin-calls.js';
import { alignColumns, formatOutput } from './table.js';

/** The commands that are more than one operation's input and output. */
export function ownCommands({ use }: Pick<Context, 'use'>): Record<string, Command> {
  const admin = adminCalls(() => use(Operations), 'console');
  const started = performance.now();
  const uptime = () => performance.now() - started;

  /** DarkRift names a session by its number, which is unique only in its channel. */
  async function sessionNamed(word: string): Promise<string> {
    const [, channel, number] = /^(?:(.+):)?(\d+)$/.exec(word) ?? [];
    if (number === undefined) return word;
    const [first, ...others] = (await admin.listSessions({ channel })).filter((one) => one.session === Number(number));
    if (!first) throw new RealmgateError('not_found', `There is no session ${word}.`);
    if (others.length === 0) return first.id;
    const names = [first, ...others].slice(0, 10).map((one) => `${one.channel}:${number}`);
    throw new RealmgateError('conflict', `Several channels have a session ${number}. Name one: ${names.join(', ')}.`);
  }

  const help: Command = {
    usage: '[command]',
    help: 'Lists the commands',
    run([start = '']) {
      const commands = use(Commands)
        .list()
        .filter(({ name }) => name.startsWith(start.toLowerCase()));
      if (commands.length === 0) throw new RealmgateError('not_found', `No command begins with "${start}".`);
      commands.sort((a, b) => (a.name < b.name ? -1 : 1));
      return alignColumns(commands.map(({ name, usage, help }) => [`${name} ${usage}`, help]));
    },
  };

  const perf: Command = {
    help: 'Shows the time that each plugin has spent',
    async run() {
      const plugins = (await admin.listPlugins()).sort((a, b) => b.time_ms - a.time_ms);
      const rows = plugins.map((one) => ({ ...one, time_ms: Math.round(one.time_ms * 10) / 10 }));
      return formatOutput(rows, ['name', 'time_ms', 'errors', 'process']);
    },
  };

  return {
    help,
    perf,
    listcommands: { ...help, help: 'The same as help' },
    logperformance: { ...perf, help: 'The same as perf' },
    kick: {
      usage: '<session> [message...]',
      help: 'Ends a session, named by its id, its number or <channel>:<number>',
      async run([word, ...words], by) {
        if (word === undefined) throw new RealmgateError('invalid', 'Usage: kick <session> [message...]');
        const input = { id: await sessionNamed(word), message: words.join(' ') || undefined };
        const kicked = await adminCalls(() => use(Operations), by).kick(input);
        return formatOutput([kicked], ['id', 'channel', 'session', 'address', 'identity']);
      },
    },
    status: {
      help: 'Shows how the service and this process are doing',
      async run() {
        const [channels, processes] = await Promise.all([admin.listChannels(), admin.listProcesses()]);
        const seconds = Math.floor(uptime() / 1000);
        return formatOutput({
          health: use(Health).problems().join(' ') || 'ready',
          players: channels.reduce((sum, { connections }) => sum + connections, 0),
          channels: `${channels.filter(({ open }) => open).length} open of ${channels.length}`,
          processes: `${processes.filter(({ reachable }) => reachable).length} reachable of ${processes.length}`,
          uptime: `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min ${seconds % 60} s`,
          memory: `${Math.round(process.memoryUsage.rss() / 2 ** 20)} MiB`,
        });
      },
    },
  };
}
