import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { HandedChannel } from '../../game/index.js';
import { withTimeout } from '../../plugins/index.js';
import type { Assignment } from './messages.js';
import type { Supervisor } from './supervisor.js';
import type { WorkerProcess } from './worker-process.js';

/** A replaced worker answers for this long at least, so that its clients' open HTTP connections end at a request. */
const LINGER_MS = 1000;
/** Sending its players on takes a worker less than this. One that is still silent after its rooms' time too has hung. */
const MOVING_MS = 10_000;

interface Replacement {
  assignments: Assignment[];
  /** How long a replaced worker's rooms may go on. */
  seconds: number;
  onReplaced: () => void;
}

/**
 * Replaces the workers one at a time. Each new one starts beside the old one, takes over its channels with their seats
 * reserved, and only then are the players sent across. It rejects if a new one cannot start, and leaves the rest alone.
 */
export async function replaceWorkers(supervisor: Supervisor, log: Logger, plan: Replacement): Promise<void> {
  const emptied: Promise<unknown>[] = [];
  const stopped: Promise<unknown>[] = [];
  let markAllEmptied = () => {};
  const allEmptied = new Promise<void>((resolve) => (markAllEmptied = resolve));

  async function retire(old: WorkerProcess): Promise<void> {
    if (old.state !== 'ended') old.state = 'retiring';
    const finished = withTimeout(MOVING_MS + plan.seconds * 1000, old.ipc.ask('retire', plan.seconds)).catch(
      () => false,
    );
    emptied.push(finished);
    const [isBridging] = await Promise.all([finished, sleep(LINGER_MS)]);
    // The players that it bridges leave it when their own workers are replaced.
    if (isBridging) await allEmptied;
    const failure = await old.stop();
    if (failure) log.error({ worker: old.number, cause: failure.message }, 'A replaced worker did not stop cleanly');
  }

  async function replace(assignment: Assignment): Promise<void> {
    const handOver: { from?: WorkerProcess } = {};
    const fresh = supervisor.spawn(assignment, () => {
      const old = (handOver.from = supervisor.places.get(assignment.number));
      // From here on, the old one is not started again.
      supervisor.install(fresh);
      return old ? freeChannels(old) : Promise.resolve([]);
    });
    await fresh.ready.finally(() => handOver.from && stopped.push(retire(handOver.from)));
    log.info({ worker: assignment.number }, 'Replaced a worker');
    plan.onReplaced();
  }

  try {
    for (const assignment of plan.assignments) await replace(assignment);
  } finally {
    await Promise.all(emptied);
    markAllEmptied();
    await Promise.all(stopped);
  }
}

/** One that is not serving, or does not answer, has to end before its channels are free. */
async function freeChannels(old: WorkerProcess): Promise<HandedChannel[]> {
  const { channels, launch } = old.assignment;
  const { stop_seconds } = launch.config.limits;
  const asked = old.state === 'ready' ? old.ipc.ask('handOver', channels).catch(() => undefined) : undefined;
  const handed = asked && (await withTimeout(stop_seconds * 1000, asked));
  if (!handed) await old.stop();
  return handed ?? [];
}
