using System;

namespace Realmgate
{
    /// <summary>The step of a quantized number, also as a fraction: 3 * 0.1 is not 0.3, but 3 * 1 / 10 is.</summary>
    public struct StepSize
    {
        public readonly double Step, Numerator, Denominator;

        public StepSize(double step, double numerator, double denominator)
        {
            Step = step;
            Numerator = numerator;
            Denominator = denominator;
        }
    }

    /// <summary>Numbers that travel as a whole number of steps. The results are the server's, to the bit.</summary>
    public static class Steps
    {
        const double Turn = 2 * Math.PI, PerTurn = 0x10000;

        /// <summary>The nearest number of steps. It is a double, because a value may be too large or not finite.</summary>
        public static double FromQuantized(double value, StepSize size) => Round(value / size.Step);

        public static double ToQuantized(long steps, StepSize size) => steps * size.Numerator / size.Denominator;

        /// <summary>Finite radians as the nearest 65,536th of a turn.</summary>
        public static ushort FromAngle(double radians) => (ushort)((int)Round(radians % Turn / Turn * PerTurn) & 0xffff);

        /// <summary>Radians from -π up to, but not including, π.</summary>
        public static double ToAngle(ushort steps) => unchecked((short)steps) * (Turn / PerTurn);

        /// <summary>The short way from one angle to another.</summary>
        internal static double TurnBetween(double from, double to) => to - from - Turn * Round((to - from) / Turn);

        /// <summary>JavaScript's rounding, in which a half goes up. Math.Round has no such mode.</summary>
        internal static double Round(double value)
        {
            double floor = Math.Floor(value);
            return value - floor >= 0.5 ? floor + 1 : floor;
        }
    }
}
