import type { Context } from '../plugins/index.js';
import { STEP_SECONDS } from './history.js';
import type { Meter } from './meters.js';

/** Node's own monitor wakes an idle process a hundred times a second, and loses a stall that spans its reset. */
const PROBE_MS = 200;
const PROBES_A_STEP = (STEP_SECONDS * 1000) / PROBE_MS;

/** Notes how late a timer fires. A stall that is longer than the gap between two probes is never missed. */
function eventLoopMeters(every: Context['every']): Meter[] {
  let [recent, total, last] = [[0], 0, performance.now()];
  every(PROBE_MS, () => {
    const now = performance.now();
    const late = Math.max(0, now - last - PROBE_MS) / 1000;
    [recent, total, last] = [[...recent.slice(-PROBES_A_STEP), late], total + late, now];
  });
  return [
    {
      name: 'realmgate_event_loop_delay_seconds',
      help: 'The longest wait for the event loop in the last two seconds',
      history: 'max',
      read: () => Math.max(...recent),
    },
    {
      name: 'realmgate_event_loop_late_seconds_total',
      help: 'All such waits added up, from five probes a second',
      read: () => total,
    },
  ];
}

/** What any process has. prom-client's default metrics would leave two observers running after a stop. */
export const processMeters = (every: Context['every']): Meter[] => [
  ...eventLoopMeters(every),
  {
    name: 'process_cpu_seconds_total',
    help: 'User and system CPU time',
    history: 'max',
    read() {
      const { user, system } = process.cpuUsage();
      return (user + system) / 1e6;
    },
  },
  { name: 'process_resident_memory_bytes', help: 'Resident memory', read: () => process.memoryUsage.rss() },
  { name: 'nodejs_heap_size_used_bytes', help: 'JavaScript heap in use', read: () => process.memoryUsage().heapUsed },
  { name: 'process_start_time_seconds', help: 'When the process started', read: () => performance.timeOrigin / 1000 },
];
