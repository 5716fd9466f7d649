// What becomes of errors that nobody caught.
import type { Logger } from 'pino';
import type { Realmgate } from '../app/index.js';
import { Plugins, throttledLog } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import { listen } from './stop-requests.js';

/** How a stack names the folder of this package's code. */
const OWN_CODE = new URL('..', import.meta.url).href;

/** Whether Realmgate's own code went wrong. A `RealmgateError` is its answer to a caller, and no such fault. */
function isOwnFault(error: unknown): error is Error {
  if (!(error instanceof Error) || error instanceof RealmgateError) return false;
  // The message may hold anybody's text.
  const frames = String(error.stack).replace(error.message, '').split('\n');
  const thrower = frames.find((line) => /^\s+at .*:\d+:\d+\)?$/.test(line) && !/[ (]node:/.test(line));
  return thrower?.includes(OWN_CODE) === true;
}

/** Logs each, and everyone plays on. Only an exception of Realmgate's own leaves the process in doubt, and rejects. */
export function catchUncaught(gate: Realmgate | undefined, log: Logger, over: AbortSignal): Promise<never> {
  const logError = throttledLog(log, 'error');
  let runtimes: Plugins[] = [];
  gate?.on('start', () => (runtimes = gate.each(Plugins)));
  const isPlugins = (error: unknown) => runtimes.some((plugins) => plugins.reportUncaught(error));
  const onRejection = (err: unknown) => isPlugins(err) || logError({ err }, 'Nothing awaited a promise that failed');
  listen('unhandledRejection', onRejection, over);
  return new Promise((_, reject) => {
    const onException = (err: unknown) => {
      if (isPlugins(err)) return;
      if (isOwnFault(err)) reject(err);
      else logError({ err }, 'A plugin or a package left an error uncaught');
    };
    listen('uncaughtException', onException, over);
  });
}
