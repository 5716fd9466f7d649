import { z } from 'zod';
import { Workers } from '../../net/index.js';
import { Commands, defineOperation, describeUnreachable, Operations, Plugins, wordsOf } from '../../plugins/index.js';
import type { Context, PluginInfo } from '../../plugins/index.js';
import { RealmgateError } from '../../wire/index.js';
import type { Events } from '../events.js';

const plugin = z.object({
  name: z.string(),
  process: z.string(),
  source: z.string().describe('Its file or package, `built-in`, or `object`.'),
  built_in: z.boolean().describe('It is a built-in or stands in for one, and so cannot be reloaded or unloaded.'),
  time_ms: z.number().describe('Spent in its handlers, hooks, timers, commands and routes since it was first loaded.'),
  errors: z.int(),
  reloads: z.int(),
});

const loggedError = z.object({
  at: z.iso.datetime().describe('When it was last logged.'),
  plugin: z.string(),
  process: z.string(),
  message: z.string(),
  stack: z.string().nullable(),
  count: z.int().describe('How often it was logged. The log skips most of a flood.'),
});

const restartStatus = z.object({
  state: z.enum(['none', 'running', 'done', 'failed']),
  replaced: z.int(),
  workers: z.int(),
  error: z.string().nullable(),
});

const here = z.string().optional().describe("A process's id, or `all`. Left out: this process.");
const wherever = z.string().default('all').describe("A process's id. Left out: every process that has the plugin.");

/** The output of a `chosen` operation. */
const withAnswers = <Shape extends z.ZodRawShape>(output: z.ZodObject<Shape>) =>
  z.object({ ...output.shape, processes: z.array(z.object({ process: z.string(), output })).optional() });

/** The operations on a process itself: its plugins, its commands and its stop. */
export const consoleOperations = {
  listPlugins: defineOperation({
    route: 'GET /admin/plugins',
    summary: 'Lists the plugins of every process, with the time and the errors charged to each',
    input: z.strictObject({}),
    output: z.array(plugin),
    everywhere: (lists) => lists.flat(),
    commands: { plugins: { help: 'Lists the plugins', columns: ['name', 'source', 'reloads', 'errors', 'process'] } },
  }),
  listErrors: defineOperation({
    route: 'GET /admin/log/errors',
    summary: 'Lists the last errors that the running processes have logged, newest first',
    input: z.strictObject({ plugin: z.string().optional() }),
    output: z.array(loggedError),
    everywhere: (lists) => lists.flat().sort((a, b) => Date.parse(b.at) - Date.parse(a.at)),
    commands: { errors: { usage: '[plugin]', columns: ['at', 'plugin', 'count', 'message'], yields: true } },
  }),
  reloadPlugin: defineOperation({
    route: 'POST /admin/plugins/:name/reload',
    summary: "Reloads a plugin's code. If the new code fails, the old code goes on running",
    input: z.strictObject({ name: z.string(), process: wherever }),
    output: withAnswers(plugin),
    chosen: true,
    commands: { reload: { usage: '<name>', columns: ['name', 'source', 'reloads'] } },
  }),
  reloadChangedPlugins: defineOperation({
    route: 'POST /admin/plugins/reload',
    summary: 'Reloads every plugin whose files have changed: in each process all in one step, or none',
    input: z.strictObject({ process: z.string().default('all').describe("A process's id. Left out: every process.") }),
    output: withAnswers(z.object({ reloaded: z.array(z.string()) })),
    chosen: true,
    commands: {
      'reload-all': { help: 'The same as "reload all": reloads the changed plugins in one step', yields: true },
    },
  }),
  loadPlugin: defineOperation({
    route: 'POST /admin/plugins',
    summary: 'Loads a file, a folder or a package that is on the server, until the process stops',
    input: z.strictObject({ source: z.string().min(1), options: z.unknown().optional(), process: here }),
    output: withAnswers(z.object({ loaded: z.array(z.string()) })),
    chosen: true,
    inEachWorker: true,
    audit: ({ source, process }) => ({ source, process }),
    commands: { load: { usage: '<source>' } },
  }),
  unloadPlugin: defineOperation({
    route: 'DELETE /admin/plugins/:name',
    summary: 'Unloads a plugin, unless another uses its services',
    input: z.strictObject({ name: z.string(), process: wherever }),
    output: withAnswers(plugin),
    chosen: true,
    commands: { unload: { usage: '<name>', columns: ['name', 'source'] } },
  }),
  runCommand: defineOperation({
    route: 'POST /admin/commands',
    summary: 'Runs a console command. One that this process does not know runs in those that do',
    input: z.strictObject({ line: z.string().max(10_000), process: here }),
    output: withAnswers(z.object({ output: z.string() })),
    chosen: true,
    // Any word after its name may be a password. A command that stands for an operation has that one's line too.
    audit: ({ line, process }) => ({ command: /^\s*(@\S+\s+)?\S*/.exec(line)?.[0].trim(), process }),
  }),
  restart: defineOperation({
    route: 'POST /admin/restart',
    summary: 'Begins to replace the workers one at a time, with the code and the configuration as they are now',
    input: z.strictObject({
      seconds: z.number().min(0).max(86_400).default(300).describe('How long rooms get to finish.'),
    }),
    output: restartStatus,
    commands: { restart: { usage: '[seconds]', help: 'Replaces the workers one at a time', yields: true } },
  }),
  getRestart: defineOperation({
    route: 'GET /admin/restart',
    summary: 'Says how the last restart of the workers stands',
    input: z.strictObject({}),
    output: restartStatus,
  }),
  stop: defineOperation({
    route: 'POST /admin/stop',
    summary: 'Asks a process to save and stop. A program that embeds Realmgate may decline',
    input: z.strictObject({ process: here }),
    output: withAnswers(z.object({ stopping: z.string() })),
    chosen: true,
    commands: { stop: { usage: '[process]', help: 'Saves and stops this process, another, or all' } },
  }),
};

/** `self` is this process's id. */
export function handleConsoleOperations(
  { use, has }: Pick<Context, 'use' | 'has'>,
  self: string,
  events: Events,
): void {
  const [operations, plugins, commands] = [use(Operations), use(Plugins), use(Commands)];
  const { listPlugins, reloadPlugin, reloadChangedPlugins, loadPlugin, unloadPlugin, runCommand, stop } =
    consoleOperations;
  const view = (info: PluginInfo) => ({ ...info, process: self });

  /** A line that begins with `@all` or `@<process>` runs there. */
  async function runLine(typed: string, process: string | undefined, by: string): Promise<string> {
    const isAllAName = plugins.list().some(({ name }) => name === 'all');
    const line = isAllAName ? typed : typed.replace(/^\s*reload\s+all(?!\S)/i, 'reload-all');
    const runHere = () => commands.run(line, `${by} in the console`);
    if (process !== undefined) return runHere();
    const [, target, rest = line] = /^\s*@(\S+)(.*)/s.exec(line) ?? [];
    const name = wordsOf(rest)[0]?.toLowerCase();
    const isKnown = name === undefined || commands.list().some((command) => command.name === name);
    if (target === undefined && isKnown) return runHere();
    const answer = await operations.run(runCommand, { line: rest, process: target ?? 'all' }, by);
    const { output, processes = [] } = answer;
    const outputs =
      processes.length > 1 ? processes.map((one) => `[${one.process}]\n${one.output.output}`.trimEnd()) : [output];
    return [...outputs, describeUnreachable(answer)].filter(Boolean).join('\n');
  }

  operations.handle(listPlugins, () => plugins.list().map(view));
  operations.handle(consoleOperations.listErrors, ({ plugin }) =>
    plugins
      .errors()
      .flatMap((error) => ((plugin ?? error.plugin) === error.plugin ? { ...error, process: self } : []))
      .reverse(),
  );
  operations.handle(reloadPlugin, async ({ name }) => view(await plugins.reload(name)));
  operations.handle(reloadChangedPlugins, async () => ({
    reloaded: (await plugins.reloadChanged()).map(({ name }) => name),
  }));
  operations.handle(unloadPlugin, async ({ name }) => view(await plugins.unload(name)));
  operations.handle(loadPlugin, async ({ source, options }) => {
    const loaded = (await plugins.load(source, options)).map(({ name }) => name);
    if (loaded.length === 0) throw new RealmgateError('conflict', `${source} is loaded already.`);
    return { loaded };
  });
  function workers(): Workers {
    if (has(Workers)) return use(Workers);
    throw new RealmgateError(
      'conflict',
      'A restart needs workers. Set "workers", if only to 1, and start Realmgate again.',
    );
  }
  operations.handle(consoleOperations.restart, ({ seconds }) => workers().restart(seconds));
  operations.handle(consoleOperations.getRestart, () => workers().restartStatus());
  operations.handle(stop, () => {
    if (!events.has('stopRequest'))
      throw new RealmgateError('forbidden', 'The program that embeds this Realmgate decides when it stops.');
    // Later, so that the answer to the operator is on its way first.
    setImmediate(() => events.emit('stopRequest'));
    return { stopping: self };
  });
  operations.handle(runCommand, async ({ line, process }, by) => ({ output: await runLine(line, process, by) }));
}
