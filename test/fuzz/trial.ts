import { RealmgateError } from '../../src/wire/index.ts';
import { Random } from './random.ts';

/**
 * A target is a function that gives `make(random)`, which makes an input; `run(input)`, which may throw only a
 * `RealmgateError`; and perhaps `stop()`, which makes the last checks. An input depends on its seed and number alone.
 */
export const inputOf = (target, seed, number) => target.make(new Random(seed * 1_000_003 + number));

/** Gives nothing for a refusal. Any other error is a fault, and passes through. */
export function unlessRefused(run) {
  try {
    return run();
  } catch (error) {
    if (!(error instanceof RealmgateError)) throw error;
  }
}

/** Says whether the input was taken, rather than refused. */
export async function attempt(target, input) {
  try {
    return (await target.run(input)) !== false;
  } catch (error) {
    if (error instanceof RealmgateError) return false;
    throw error;
  }
}

/** An input in full, as JSON with bytes in hex. */
export const show = (input) =>
  JSON.stringify(input, (_, value) => (value?.type === 'Buffer' ? `hex:${Buffer.from(value).toString('hex')}` : value));
