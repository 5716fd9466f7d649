import { z } from 'zod';
import { defineOperation } from '../plugins/index.js';
import { joinSeries, KEPT_SECONDS, STEP_SECONDS } from './history.js';

const reading = z.object({
  name: z.string(),
  help: z.string(),
  label: z.string().nullable(),
  values: z.array(z.tuple([z.string(), z.number()])).describe("The label's value, or '' without one, and the number."),
});

const series = z.object({
  name: z.string(),
  label: z.string(),
  join: z.enum(['sum', 'max']),
  values: z.array(z.number()).describe("One a step, newest last. A counter's values are rates a second."),
});

const readings = z.object({ process: z.string(), meters: z.array(reading) });

export type Reading = z.output<typeof reading>;
export type Series = z.output<typeof series>;

export const statsOperations = {
  readMeters: defineOperation({
    route: 'GET /admin/meters',
    summary: 'Gives the numbers behind /metrics as JSON',
    input: z.strictObject({
      process: z.string().optional().describe("A process's id, or `all`. Left out: this one, or each worker."),
    }),
    output: readings.extend({ processes: z.array(z.object({ process: z.string(), output: readings })).optional() }),
    chosen: true,
    inEachWorker: true,
  }),
  readHistory: defineOperation({
    route: 'GET /admin/history',
    summary: 'Gives the last minutes of players, traffic, refusals and event-loop delay, over every process',
    input: z.strictObject({ seconds: z.coerce.number().int().min(STEP_SECONDS).max(KEPT_SECONDS).default(300) }),
    output: z.object({ step_seconds: z.number(), series: z.array(series) }),
    everywhere: (histories) => ({ ...histories[0], series: joinSeries(histories.flatMap((one) => one.series)) }),
  }),
};
