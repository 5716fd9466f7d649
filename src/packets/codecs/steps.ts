// Numbers that travel as a whole number of steps. The C# client's Steps.cs does the same arithmetic, to the bit.
import type { Codec } from './codec.js';
import { describeValue, mustBe, throwPacketError } from './misfit.js';
import { scalarCodec } from './numbers.js';
import { fromZigzag, readVarint, writeVarint } from './varint.js';

/** A step, also as a fraction. `3 * 0.1` is not 0.3 in floating point, but `3 * 1 / 10` is. */
export interface StepSize {
  readonly step: number;
  readonly numerator: number;
  readonly denominator: number;
}

/** Finds the fraction that a step was written as, such as 1 / 60 or 0.15. Call it once for each field. */
export function stepSizeOf(step: number): StepSize {
  if (!Number.isFinite(step) || step < 1e-15 || step > 1e15) {
    throwPacketError(`A step is a number from 1e-15 to 1e15, such as 0.25, not ${describeValue(step)}.`);
  }
  const inverse = Math.round(1 / step);
  if (1 / inverse === step) return { step, numerator: 1, denominator: inverse };
  // Up to 1e22, a power of ten is exact.
  for (let denominator = 1; denominator <= 1e22 && step * denominator < 1e15; denominator *= 10) {
    const numerator = Math.round(step * denominator);
    if (numerator / denominator === step) return { step, numerator, denominator };
  }
  return { step, numerator: step, denominator: 1 };
}

/** The nearest number of steps, never -0. It is a safe integer only if the value fits. */
export const quantizedToSteps = (value: number, { step }: StepSize): number => Math.round(value / step) + 0;

export const stepsToQuantized = (steps: number, { numerator, denominator }: StepSize): number =>
  (steps * numerator) / denominator;

export function quantizedCodec(step: number): Codec<number> {
  const size = stepSizeOf(step);
  const expected = `a finite number within 9007199254740991 steps of ${step} from 0`;
  return {
    min: 1,
    size: 'variable',
    fromSmall: (zigzag) => stepsToQuantized(fromZigzag(zigzag), size),
    read: (reader) => stepsToQuantized(readVarint(reader), size),
    write(writer, value) {
      const steps = typeof value === 'number' ? quantizedToSteps(value, size) : NaN;
      if (!Number.isSafeInteger(steps)) mustBe(expected, value);
      writeVarint(writer, steps);
    },
  };
}

const TURN = 2 * Math.PI;
const STEPS_PER_TURN = 0x10000;

/** Finite radians as the nearest 65,536th of a turn, from 0 to 65,535. */
const angleToSteps = (radians: number): number =>
  Math.round(((Math.abs(radians) < TURN ? radians : radians % TURN) / TURN) * STEPS_PER_TURN) & 0xffff;

/** Radians from -π up to, but not including, π. */
const stepsToAngle = (steps: number): number => ((steps << 16) >> 16) * (TURN / STEPS_PER_TURN);

export const angleCodec: Codec<number> = scalarCodec(
  2,
  'a finite number of radians',
  (value): value is number => Number.isFinite(value),
  {
    get: (view, at) => stepsToAngle(view.getUint16(at, true)),
    set: (view, at, value) => view.setUint16(at, angleToSteps(value), true),
  },
);
