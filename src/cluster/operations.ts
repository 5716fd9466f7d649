import { z } from 'zod';
import type { Workers } from '../net/index.js';
import { defineOperation, type Operations } from '../plugins/index.js';
import type { Mesh } from './mesh.js';
import type { ProcessRow } from './process-table.js';

/** For an operation in another process. A reload may compile and start a large plugin. */
const OPERATION_SECONDS = 60;

const process = z.object({
  id: z.string(),
  self: z.boolean().describe('It is the process that answered.'),
  reachable: z.boolean().describe('From the process that answered.'),
  problem: z.string().nullable().describe('Why it is not reachable.'),
  addresses: z.array(z.string()),
  machine: z.string(),
  pid: z.number(),
  worker: z.int().nullable().describe('Its number, if it is a worker.'),
  since: z.string().describe('When it started, by its own clock.'),
  channels: z.array(z.string()),
});

export const clusterOperations = {
  listProcesses: defineOperation({
    route: 'GET /admin/processes',
    commands: {
      processes: { columns: ['id', 'self', 'reachable', 'machine', 'pid', 'worker', 'channels', 'problem'] },
    },
    summary: 'Lists the processes of the service',
    input: z.strictObject({}),
    output: z.array(process),
  }),
};

export function viewProcesses(
  own: ProcessRow,
  mesh: Mesh | undefined,
  channels: { id: string; owner: string | null }[],
): z.output<typeof process>[] {
  return [own, ...(mesh?.table.rows.values() ?? [])].map(({ id, addresses, machine, pid, worker, since }) => {
    const self = id === own.id;
    const reachable = self || mesh?.reachable.has(id) === true;
    const problem = reachable ? null : (mesh?.peers.get(id)?.problem ?? 'It does not answer.');
    const owned = channels.flatMap((channel) => (channel.owner === id ? channel.id : []));
    return { id, self, reachable, problem, addresses, machine, pid, worker, since, channels: owned.sort() };
  });
}

/** Lets operations run in the other processes, and theirs in this one. */
export function forwardOperations(operations: Operations, mesh: Mesh, workers: Workers | undefined): void {
  mesh.handlers.set('operation', ({ route, input, by }: { route: string; input: unknown; by: string }) =>
    operations.runHere(route, input, by),
  );
  operations.reach({
    self: mesh.table.own.id,
    isWorker: workers && ((id) => workers.has(id)),
    others: () => [...mesh.reachable],
    unreachable: () => [...mesh.table.rows.keys()].filter((id) => !mesh.reachable.has(id)),
    call: (id, route, input, by) => mesh.call(id, 'operation', { route, input, by }, { seconds: OPERATION_SECONDS }),
  });
}
