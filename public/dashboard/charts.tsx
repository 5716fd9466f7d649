import { useMemo } from 'preact/hooks';
import { route } from '../admin-api.js';
import { Chart } from './chart.js';
import { bytes, milliseconds, short, whole } from './format.js';
import { Trouble } from './parts.js';
import { usePolled, type Answer } from './server.js';

export const COLOURS = [
  '#4c82f7',
  '#d9910d',
  '#14a394',
  '#e5534b',
  '#9a6ae8',
  '#dd5fa8',
  '#7fa021',
  '#7d8797',
] as const;
const [BLUE, AMBER, TEAL, RED, VIOLET, PINK, OLIVE, GREY] = COLOURS;
const REASON_COLOURS = new Map(
  Object.entries({
    full: AMBER,
    version: BLUE,
    auth: VIOLET,
    rule: TEAL,
    limit: PINK,
    ticket: OLIVE,
    unavailable: RED,
  }),
);

const SMOOTHED_STEPS = 8;

/** Refusals come in ones and twos, and several such lines unsmoothed are only a tangle. */
const smoothed = (values: number[]) =>
  values.map(
    (_, at) => values.slice(Math.max(0, at + 1 - SMOOTHED_STEPS), at + 1).reduce((a, b) => a + b) / SMOOTHED_STEPS,
  );

/** The last minutes of every process together. */
export function Charts({ seconds }: { seconds: number }) {
  const { data, at, error } = usePolled<Answer<'readHistory'>>(route`GET admin/history?seconds=${seconds}`);
  const { series = [], step_seconds: step = seconds } = data ?? {};
  const times = useMemo(() => {
    const now = (at ?? new Date()).getTime() / 1000;
    return Array.from({ length: seconds / step }, (_, index) => now - seconds + (index + 1) * step);
  }, [at, seconds]);

  const valuesOf = (meter: string) => series.find(({ name }) => name === meter)?.values ?? [];
  const now = (meter: string) => valuesOf(meter).at(-1) ?? 0;
  const line = (label: string, colour: string, meter: string) => ({ label, colour, values: valuesOf(meter) });
  const countOf = (rates: number[]) => rates.reduce((sum, rate) => sum + rate * step, 0);
  const refusals = series
    .filter(({ name, values }) => name === 'realmgate_refusals_total' && values.some(Boolean))
    .map(({ label, values }) => ({
      label,
      values: smoothed(values),
      count: countOf(values),
      colour: REASON_COLOURS.get(label) ?? GREY,
      summary: whole(countOf(values)),
    }));
  const delay = line('now', VIOLET, 'realmgate_event_loop_delay_seconds');
  const span = `in ${seconds / 60} min`;

  return (
    <div class="charts">
      <Trouble error={error} />
      <Chart
        title="Players"
        headline={whole(now('realmgate_sessions'))}
        aside={`peak ${whole(Math.max(0, ...valuesOf('realmgate_sessions')))}`}
        lines={[
          line('playing', BLUE, 'realmgate_sessions'),
          line('queued', AMBER, 'realmgate_queued'),
          line('sockets', GREY, 'realmgate_lobby_sockets'),
        ]}
        {...{ times, format: short, least: 10 }}
      />
      <Chart
        title="Traffic"
        headline={`${bytes(now('realmgate_sent_bytes_total') + now('realmgate_received_bytes_total'))}/s`}
        aside={`${short(now('realmgate_received_frames_total'))} frames/s in`}
        lines={[line('out', TEAL, 'realmgate_sent_bytes_total'), line('in', BLUE, 'realmgate_received_bytes_total')]}
        {...{ times, format: bytes, least: 1000 }}
      />
      <Chart
        title="Refusals"
        headline={whole(refusals.reduce((sum, { count }) => sum + count, 0))}
        aside={span}
        lines={
          refusals.length
            ? refusals
            : [{ label: 'refused', colour: GREY, values: delay.values.map(() => 0), summary: 'nobody' }]
        }
        {...{ times, format: (rate) => `${short(rate)}/s`, least: 2 }}
      />
      <Chart
        title="Event-loop delay"
        headline={milliseconds(delay.values.at(-1) ?? 0)}
        aside={`CPU ${whole(now('process_cpu_seconds_total') * 100)}%`}
        lines={[{ ...delay, label: 'worst', summary: `${milliseconds(Math.max(0, ...delay.values))} ${span}` }]}
        {...{ times, format: milliseconds, least: 0.05 }}
      />
    </div>
  );
}
