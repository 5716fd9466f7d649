// The ways in which people and tools ask a process to end.
import { readFileSync } from 'node:fs';

/** Windows gives SIGBREAK for Ctrl-Break, and SIGHUP when the console is closed. */
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGBREAK'];
const SHELL_CHECK_MS = 200;

/** Hears the process's events, ahead of other listeners, until the run is `over`. */
export function listen(event: string, listener: (value: unknown) => unknown, over: AbortSignal): void {
  const emitter: NodeJS.EventEmitter = process;
  emitter.prependListener(event, listener);
  over.addEventListener('abort', () => emitter.off(event, listener));
}

/** Whether the parent is the shell in which npm runs a script, and the script waits for this process. */
function isChildOfNpmShell(): boolean {
  const script = process.env.npm_lifecycle_script;
  if (!script || /(?<![&>])&(?![&>])/.test(script)) return false;
  try {
    const [, flag, command] = readFileSync(`/proc/${process.ppid}/cmdline`, 'utf8').split('\0');
    return flag === '-c' && command?.startsWith(script) === true;
  } catch {
    // Only Linux says, and the shells of other systems do not stay in between.
    return false;
  }
}

/** npm passes a signal on to its shell. Debian's dies of it and passes on nothing, which would leave an orphan. */
function followNpmShell(onGone: () => void, over: AbortSignal): void {
  const shell = process.ppid;
  if (!isChildOfNpmShell()) return;
  const timer = setInterval(() => {
    if (process.ppid === shell) return;
    clearInterval(timer);
    onGone();
  }, SHELL_CHECK_MS);
  over.addEventListener('abort', () => clearInterval(timer));
}

/** Calls `onRequest` for each request, until the run is `over`. One Ctrl-C may well arrive twice, through npm. */
export function onStopRequest(onRequest: (by: string) => void, over: AbortSignal): void {
  for (const signal of SIGNALS) listen(signal, () => onRequest(signal), over);
  // nodemon's signal for a restart. Node's --report-on-signal or a plugin may have given it another job.
  listen('SIGUSR2', () => process.listenerCount('SIGUSR2') === 1 && onRequest('SIGUSR2'), over);
  // PM2's way on Windows, which cannot send a signal.
  if (process.send) listen('message', (message) => message === 'shutdown' && onRequest('message'), over);
  followNpmShell(() => onRequest('npm'), over);
}
