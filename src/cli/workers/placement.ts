import type { Config } from '../../app/index.js';
import { RealmgateError } from '../../wire/index.js';

type Channel = Pick<Config['channels'][number], 'id' | 'worker' | 'max_connections'>;

/**
 * Gives each channel's worker, by the channel's id. A pinned channel goes to its worker, and a running one stays where
 * it is. The others go, the largest first, to the worker that has the fewest seats.
 */
export function placeChannels(channels: Channel[], count: number, running?: Map<string, number>): Map<string, number> {
  const placed = new Map<string, number>();
  const workers = Array.from({ length: count }, (_, index) => ({ number: index + 1, seats: 0 }));
  const emptiest = () => workers.reduce((best, worker) => (worker.seats < best.seats ? worker : best));
  const fixedAt = ({ id, worker }: Channel) => running?.get(id) ?? worker;
  const order = (a: Channel, b: Channel) =>
    Number(fixedAt(a) === undefined) - Number(fixedAt(b) === undefined) || b.max_connections - a.max_connections;

  for (const channel of channels.toSorted(order)) {
    const { id, worker: pin, max_connections } = channel;
    const fault = (why: string) => new RealmgateError('config', `Channel "${id}" is pinned to worker ${pin}, ${why}.`);
    const worker = workers[(fixedAt(channel) ?? emptiest().number) - 1];
    if (!worker || (pin ?? 0) > count) throw fault(`and there ${count === 1 ? 'is only 1' : `are only ${count}`}`);
    if ((pin ?? worker.number) !== worker.number)
      throw fault(`and runs in worker ${worker.number}. To move it, stop Realmgate and start it`);
    worker.seats += Math.max(1, max_connections);
    placed.set(id, worker.number);
  }
  return placed;
}
