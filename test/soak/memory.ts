const MIB = 1024 * 1024;
/** Until then, a process is still filling its caches. */
const WARM_SECONDS = 120;
const JUDGED_SECONDS = 300;
const TOLERATED_MIB = 2;

const median = (samples) => samples.map(({ bytes }) => bytes / MIB).sort((a, b) => a - b)[samples.length >> 1];

/** Compares the first and the last third of a warm process's `{ age, bytes }`. It gives nothing for a short life. */
export function judgeMemory(samples) {
  const seconds = samples.at(-1)?.age ?? 0;
  const warm = samples.filter(({ age }) => age >= WARM_SECONDS);
  const third = Math.floor(warm.length / 3);
  if (seconds < JUDGED_SECONDS || third < 3) return undefined;
  const [early, late] = [median(warm.slice(0, third)), median(warm.slice(-third))];
  return { seconds, early, late, isFlat: late - early < TOLERATED_MIB };
}
