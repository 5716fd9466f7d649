import type { Logger } from 'pino';
import type { DevMode } from './dev-mode.js';
import type { Launch } from './launch.js';
import { loggerTo, logWriter } from './logger.js';
import { oneProcess } from './one-process.js';
import { onStopRequest } from './stop-requests.js';
import { isBackgroundJob, Terminal } from './terminal.js';
import { Parent } from './workers/parent.js';

export interface ServeOptions {
  /** Whether to take commands from standard input. */
  console: boolean;
  /** Reads the command line's files again, for a restart of the workers. */
  readAgain: () => Launch;
  dev?: DevMode;
  onStart?: () => void;
  /** Stops it when this resolves, even if nobody has asked. */
  until?: Promise<unknown>;
}

/** What the command runs: one process, or a parent with its workers. */
export interface Server {
  /** Gives the banner. */
  start(): Promise<string>;
  runCommand(line: string): Promise<string>;
  commandNames(): string[];
  stop(): Promise<void>;
  /** Rejects at a fault that leaves the process in doubt. */
  crashed: Promise<never>;
}

export interface ServerDeps extends Pick<ServeOptions, 'readAgain' | 'dev'> {
  log: Logger;
  /** Prints a line of a worker's output, which may be one of its log. */
  printLine: (line: string) => void;
  /** An operator has asked for a stop. */
  onStopRequest: () => void;
  /** Aborted when it has stopped. */
  over: AbortSignal;
}

/** Runs a Realmgate until it has stopped. Says whether a signal or an operator asked for that. */
export async function serve(launch: Launch, serving: ServeOptions): Promise<boolean> {
  const { config, example } = launch;
  const terminal = new Terminal();
  if (example)
    console.error(
      `There is no realmgate.yaml here, so this is the example world:\n  ${example}\n"realmgate init" starts a game of your own.\n`,
    );
  const write = await logWriter(terminal.print, serving.dev !== undefined || process.stdout.isTTY);
  const log = loggerTo(config.log_level, write);
  const over = new AbortController();
  let wasAsked = false;
  let markAsked = () => {};
  const asked = new Promise<void>((resolve) => (markAsked = resolve));

  /** A second request cuts nothing short: that would lose players, and the stop has its deadline. */
  function askToStop(by: string): void {
    log.info({ request: by }, wasAsked ? 'Still stopping, within limits.stop_seconds' : 'Stopping');
    wasAsked = true;
    markAsked();
  }
  onStopRequest(askToStop, over.signal);

  const deps: ServerDeps = {
    ...serving,
    log,
    printLine: (line) => write(`${line}\n`),
    onStopRequest: () => askToStop('operator'),
    over: over.signal,
  };
  const server = config.workers === undefined ? oneProcess(launch, deps) : new Parent(launch, deps);
  const ended = Promise.race([asked, server.crashed, ...(serving.until ? [serving.until] : [])]);

  async function start(): Promise<void> {
    const banner = await server.start();
    serving.onStart?.();
    console.error(banner);
    if (!serving.console || isBackgroundJob()) return;
    void terminal.takeCommands(
      (line) => server.runCommand(line),
      () => server.commandNames(),
      () => askToStop('Ctrl-C'),
    );
  }

  try {
    await Promise.race([ended, start().then(() => ended)]);
  } finally {
    terminal.close();
    await server.stop().finally(() => over.abort());
  }
  return wasAsked;
}
