import type { BotReport, Latency } from './tally.js';

const whole = (value: number) => Math.round(value).toLocaleString('en-US');
const ms = (value: number) => (value < 100 ? value.toFixed(1) : whole(value));
const total = (counts: Record<string, number>) => Object.values(counts).reduce((sum, count) => sum + count, 0);
/** Reasons come from the server, and must not steer the terminal. */
const plain = (text: string) => text.replace(/\p{Cc}/gu, ' ');

/** One line on how a run is going. */
export function formatProgress({ seconds, bots, sent, received, latency, ...report }: BotReport): string {
  const slowest = latency.relay ?? latency['round trip'];
  const troubles = { refused: total(report.refusals), closed: total(report.closed), errors: total(report.errors) };
  return [
    `${whole(seconds)} s`,
    `${whole(bots.playing)}/${whole(bots.asked)} playing`,
    `${whole(sent)} sent`,
    `${whole(received)} received`,
    ...(slowest ? [`p99 ${ms(slowest.p99)} ms`] : []),
    ...Object.entries(troubles).flatMap(([name, count]) => (count > 0 ? `${whole(count)} ${name}` : [])),
    ...(report.generator.isOverloaded ? ['bots overloaded'] : []),
  ].join(', ');
}

function table(latency: Record<string, Latency>): string[] {
  const width = Math.max('Latency, ms'.length, ...Object.keys(latency).map((name) => name.length));
  const row = (name: string, cells: string[]) => name.padEnd(width) + cells.map((cell) => cell.padStart(11)).join('');
  const rows = Object.entries(latency).map(([name, { samples, p50, p95, p99, max }]) =>
    row(name, [whole(samples), ...[p50, p95, p99, max].map(ms)]),
  );
  return rows.length > 0 ? ['', row('Latency, ms', ['samples', 'p50', 'p95', 'p99', 'max']), ...rows] : [];
}

function section(title: string, counts: Record<string, number>): string[] {
  const rows = Object.entries(counts).map(([kind, count]) => `${whole(count).padStart(8)}  ${plain(kind)}`);
  return rows.length > 0 ? ['', title, ...rows] : [];
}

/** The report as text. */
export function formatReport(report: BotReport): string {
  const { seconds, bots, sent, received, resumes } = report;
  const { busy, lag, missedTicks, isOverloaded } = report.generator;
  const frames = (count: number) => `${whole(count)} frames (${whole(count / seconds)} a second)`;
  return [
    `${whole(bots.joined)} of ${whole(bots.asked)} bots joined, and ${whole(bots.playing)} played to the end.`,
    `In ${seconds.toFixed(1)} s they sent ${frames(sent)} and received ${frames(received)}.`,
    ...(sent > 0 && received === 0 && bots.joined > 1
      ? ['Nothing came back. Bots hear each other only if they share a channel that has `relay: true`.']
      : []),
    ...(resumes > 0 ? [`They lost their link and tried to resume ${whole(resumes)} times.`] : []),
    ...table(report.latency),
    ...section('Not admitted', report.refusals),
    ...section('Tried again', report.retries),
    ...section('Closed early', report.closed),
    ...section('Declined calls', report.declined),
    ...section('Errors', report.errors),
    '',
    `The bots' own process was ${whole(busy * 100)}% busy, lagged ${ms(lag.p99)} ms (p99) and missed ${whole(missedTicks)} ticks.`,
    ...(isOverloaded
      ? ['It was overloaded, so these latencies are partly its own. Use fewer bots, or several processes.']
      : []),
  ].join('\n');
}
