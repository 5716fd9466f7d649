import type { Logger } from 'pino';
import { consoleOperations, createRealmgate, type Realmgate } from '../app/index.js';
import { Commands, Operations, Plugins } from '../plugins/index.js';
import { banner } from './banner.js';
import type { Launch } from './launch.js';
import { createLogger } from './logger.js';
import { isBackgroundJob, Terminal } from './terminal.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

export interface Serving {
  /** Whether to take commands from standard input. */
  console: boolean;
  readable?: boolean;
  onStart?: (gate: Realmgate, log: Logger) => void;
  /** Stops it when this resolves, even if nobody has asked. */
  until?: Promise<unknown>;
}

/** Hears the process's events until the run is `over`. */
function listen(event: string, listener: (error: Error) => unknown, over: AbortSignal): void {
  process.on(event, listener);
  over.addEventListener('abort', () => process.off(event, listener));
}

/** Resolves when a signal or an operator asks for a stop. A second signal ends the process at once, as by default. */
function stopWish(gate: Realmgate, over: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const onSignal = () => {
      for (const signal of SIGNALS) process.off(signal, onSignal);
      resolve();
    };
    for (const signal of SIGNALS) listen(signal, onSignal, over);
    gate.on('stopRequest', resolve);
  });
}

/** What a plugin leaves uncaught is its own affair. Any other exception leaves the process in doubt, and rejects. */
function crash(gate: Realmgate, log: Logger, over: AbortSignal): Promise<never> {
  let runtimes: Plugins[] = [];
  gate.on('start', () => (runtimes = gate.each(Plugins)));
  const isPlugins = (error: unknown) => runtimes.some((plugins) => plugins.blame(error));
  const onRejection = (err: unknown) => isPlugins(err) || log.error({ err }, 'Nothing awaited a promise that failed');
  listen('unhandledRejection', onRejection, over);
  return new Promise((_, reject) => listen('uncaughtException', (error) => isPlugins(error) || reject(error), over));
}

/** Runs a Realmgate until it has stopped. Says whether a signal or an operator asked for that. */
export async function serve(launch: Launch, serving: Serving): Promise<boolean> {
  const { config, example, roles, role, id } = launch;
  const terminal = new Terminal();
  if (example)
    console.error(
      `There is no realmgate.yaml here, so this is the example world:\n  ${example}\n"realmgate init" starts a game of your own.\n`,
    );
  const logger = await createLogger(config.log_level, terminal.print, serving.readable ?? process.stdout.isTTY);
  const gate = createRealmgate(config, { roles, role, id, logger });
  const over = new AbortController();
  let wasAsked = false;
  const asked = stopWish(gate, over.signal).then(() => (wasAsked = true));
  const ended = Promise.race([asked, crash(gate, logger, over.signal), ...(serving.until ? [serving.until] : [])]);

  async function start(): Promise<void> {
    await gate.start();
    serving.onStart?.(gate, logger);
    console.error(banner(gate));
    if (!serving.console || isBackgroundJob()) return;
    const names = () => gate.each(Commands).flatMap((commands) => commands.list().map(({ name }) => name));
    void terminal.takeCommands(
      async (line) => (await gate.use(Operations).run(consoleOperations.runCommand, { line }, 'terminal')).output,
      () => [...new Set(names())],
    );
  }

  try {
    await Promise.race([ended, start().then(() => ended)]);
  } finally {
    terminal.close();
    await gate.stop().finally(() => over.abort());
  }
  return wasAsked;
}
