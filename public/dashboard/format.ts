const plain = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const whole = (value: number): string => plain.format(value);
export const short = (value: number): string => compact.format(value);

export function bytes(count: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 3);
  return `${short(count / 1000 ** power)} ${['B', 'kB', 'MB', 'GB'][power] ?? ''}`;
}

export const milliseconds = (seconds: number): string =>
  seconds < 1 ? `${whole(seconds * 1000)} ms` : `${short(seconds)} s`;

/** Such as `45 s`, `12 min` or `3 h`. */
export function age(seconds: number): string {
  if (seconds < 120) return `${whole(Math.max(0, seconds))} s`;
  if (seconds < 7200) return `${whole(seconds / 60)} min`;
  return seconds < 172_800 ? `${whole(seconds / 3600)} h` : `${whole(seconds / 86_400)} days`;
}

/** Such as `4:05`. */
export const countdown = (seconds: number): string =>
  seconds >= 7200 ? age(seconds) : `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, '0')}`;

export const exactlyWhen = (time: string): string =>
  new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export const when = (time: string): string =>
  new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
