export const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'] as const;

export type Reset = 'daily' | 'weekly' | 'monthly';

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
/** The weekday of 1 January 1970. */
const THURSDAY = 4;

const clockIn = (timeZone: string) =>
  new Intl.DateTimeFormat('en-US', {
    timeZone,
    hourCycle: 'h23',
    year: 'numeric',
    month: 'numeric',
    day: 'numeric',
    hour: 'numeric',
  });

export function isTimeZone(name: string): boolean {
  try {
    return name === 'UTC' || Boolean(clockIn(name));
  } catch {
    return false;
  }
}

/** The game's days, each written `2027-01-31`. A day starts at the reset hour by the zone's wall clock. */
export class Calendar {
  readonly #timeZone: string;
  /** Made when first asked, since the first of a process loads the time zones' tables. */
  #clock?: Intl.DateTimeFormat;
  readonly #hour: number;
  readonly #weekday: number;
  #known = { minute: NaN, day: '' };

  constructor({ time_zone, hour, weekday }: { time_zone: string; hour: number; weekday: (typeof WEEKDAYS)[number] }) {
    this.#timeZone = time_zone;
    this.#hour = hour;
    this.#weekday = WEEKDAYS.indexOf(weekday);
  }

  get today(): string {
    const minute = Math.floor(Date.now() / MINUTE_MS);
    if (minute !== this.#known.minute) this.#known = { minute, day: this.#dayAt(minute * MINUTE_MS) };
    return this.#known.day;
  }

  /** The resets that lie between two days, each once however many were missed. A clock that went back gives none. */
  between(last: string, today: string): Reset[] {
    if (today <= last) return [];
    const resets: Reset[] = ['daily'];
    if (this.#weekOf(today) > this.#weekOf(last)) resets.push('weekly');
    if (today.slice(0, 7) > last.slice(0, 7)) resets.push('monthly');
    return resets;
  }

  /** The first day of this day, week or month, or of the one so many before it. */
  firstDay(period: Reset, ago: number): string {
    const day = new Date(this.today);
    const intoWeek = (day.getUTCDay() - this.#weekday + 7) % 7;
    if (period === 'monthly') day.setUTCMonth(day.getUTCMonth() - ago, 1);
    else day.setUTCDate(day.getUTCDate() - (period === 'weekly' ? intoWeek + 7 * ago : ago));
    return day.toISOString().slice(0, 10);
  }

  #dayAt(time: number): string {
    const parts = (this.#clock ??= clockIn(this.#timeZone)).formatToParts(time);
    const part = (name: string) => Number(parts.find(({ type }) => type === name)?.value);
    const wallClock = Date.UTC(part('year'), part('month') - 1, part('day'), part('hour') - this.#hour);
    return new Date(wallClock).toISOString().slice(0, 10);
  }

  #weekOf(day: string): number {
    return Math.floor((Date.parse(day) / DAY_MS + THURSDAY - this.#weekday) / 7);
  }
}
