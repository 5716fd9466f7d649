import { spawn } from 'node:child_process';
import {
  closeSync,
  createReadStream,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmSync,
  statSync,
} from 'node:fs';
import { uptime } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { instanceName, type RoleChoice } from '../app/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { writeWhole } from './packets/files.js';

/** Holds the pid file's path in a background process, and so marks that process as its owner. */
const PID_VARIABLE = 'REALMGATE_PID_FILE';

/** Such as `data/realmgate-GameServer-6.pid`, unless a path is given. */
export function fileOf(data: string, { role, id }: RoleChoice, ending: 'pid' | 'log', given?: string): string {
  const name = instanceName(role ? `realmgate-${role}` : 'realmgate', id);
  return resolve(given ?? join(data, `${name}.${ending}`));
}

function owns(pid: number, file: string): boolean {
  try {
    process.kill(pid, 0);
    // After a crash, the number may have gone to another program.
    if (!existsSync('/proc/self/environ')) return statSync(file).mtimeMs > Date.now() - uptime() * 1000;
    return readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').includes(`${PID_VARIABLE}=${file}`);
  } catch (error) {
    if (/EPERM|EACCES/.test(messageOf(error)))
      throw new RealmgateError('forbidden', `${file} names process ${pid}, which is another user's.`);
    return false;
  }
}

/** The running process that a pid file names. One whose stop failed leaves the reason there in place of its id. */
export function readPidFile(file: string): { pid?: number; failure?: string } {
  const content = existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
  if (!/^[1-9]\d*$/.test(content)) return { failure: content || undefined };
  return owns(Number(content), file)
    ? { pid: Number(content) }
    : { failure: `Process ${content} ended without stopping cleanly.` };
}

/** Runs this same command line in the background, and resolves when it is serving. */
export async function detach(pidFile: string, logFile: string): Promise<number | undefined> {
  const { pid } = readPidFile(pidFile);
  if (pid) throw new RealmgateError('conflict', `Realmgate is running already, as process ${pid} (${pidFile}).`);
  for (const file of [pidFile, logFile]) mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const log = openSync(logFile, 'a', 0o600);
  const start = fstatSync(log).size;
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    detached: true,
    stdio: ['ignore', log, log, 'ipc'],
    env: { ...process.env, [PID_VARIABLE]: pidFile },
  });
  closeSync(log);
  const isServing = await new Promise((resolve, reject) =>
    child
      .once('message', () => resolve(true))
      .once('exit', () => resolve(false))
      .once('error', reject),
  );
  if (!isServing) throw new RealmgateError('unavailable', (await text(createReadStream(logFile, { start }))).trimEnd());
  child.disconnect();
  child.unref();
  return child.pid;
}

export const isDetached = (pidFile: string): boolean =>
  process.env[PID_VARIABLE] === pidFile && process.send !== undefined;

/** The background process's side. Its pid file is there from the first, so that a start which waits can be stopped. */
export async function runDetached(pidFile: string, serve: (onStart: () => void) => Promise<unknown>): Promise<void> {
  writeWhole(pidFile, `${process.pid}\n`);
  const run = { hasStarted: false };
  const isOurs = () => readPidFile(pidFile).pid === process.pid;
  try {
    await serve(() => {
      run.hasStarted = true;
      // Of two that were started at once, this is the one that runs.
      writeWhole(pidFile, `${process.pid}\n`);
      process.send?.('serving', undefined, undefined, () => undefined);
    });
  } catch (error) {
    if (isOurs() && run.hasStarted) writeWhole(pidFile, `${messageOf(error)}\n`);
    throw error;
  } finally {
    if (isOurs()) rmSync(pidFile);
  }
}
