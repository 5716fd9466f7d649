import type { Logger } from 'pino';
import { consoleOperations, createRealmgate, type Realmgate } from '../app/index.js';
import { Commands, Operations } from '../plugins/index.js';
import { banner } from './banner.js';
import type { Launch } from './launch.js';
import { createLogger } from './logger.js';
import { onStopRequest } from './stop-requests.js';
import { isBackgroundJob, Terminal } from './terminal.js';
import { catchUncaught } from './uncaught.js';

export interface ServeOptions {
  /** Whether to take commands from standard input. */
  console: boolean;
  readable?: boolean;
  onStart?: (gate: Realmgate, log: Logger) => void;
  /** Stops it when this resolves, even if nobody has asked. */
  until?: Promise<unknown>;
}

/** Runs a Realmgate until it has stopped. Says whether a signal or an operator asked for that. */
export async function serve(launch: Launch, serving: ServeOptions): Promise<boolean> {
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
  let markAsked = () => {};
  const asked = new Promise<void>((resolve) => (markAsked = resolve));
  const crashed = catchUncaught(gate, logger, over.signal);
  const ended = Promise.race([asked, crashed, ...(serving.until ? [serving.until] : [])]);

  /** A second request cuts nothing short: that would lose players, and the stop has its deadline. */
  function askToStop(by: string): void {
    logger.info({ request: by }, wasAsked ? 'Still stopping, within limits.stop_seconds' : 'Stopping');
    wasAsked = true;
    markAsked();
  }
  onStopRequest(askToStop, over.signal);
  gate.on('stopRequest', () => askToStop('operator'));

  async function start(): Promise<void> {
    await gate.start();
    serving.onStart?.(gate, logger);
    console.error(banner(gate));
    if (!serving.console || isBackgroundJob()) return;
    const names = () => gate.each(Commands).flatMap((commands) => commands.list().map(({ name }) => name));
    void terminal.takeCommands(
      async (line) => (await gate.use(Operations).run(consoleOperations.runCommand, { line }, 'terminal')).output,
      () => [...new Set(names())],
      () => askToStop('Ctrl-C'),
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
