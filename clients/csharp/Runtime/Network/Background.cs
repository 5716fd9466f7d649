using System;
using System.Diagnostics;
using System.Threading;

namespace Realmgate
{
    /// <summary>The client's own threads. They block, so they stay out of the pool that the game shares.</summary>
    static class Background
    {
        /// <summary>Milliseconds on a clock that only goes forward.</summary>
        public static double Now => Stopwatch.GetTimestamp() * (1000.0 / Stopwatch.Frequency);

        public static void Start(string name, Action work)
        {
            new Thread(() =>
            {
                try
                {
                    work();
                }
                catch (OperationCanceledException)
                {
                    // This is how a thread is told to stop.
                }
            }) { Name = "Realmgate " + name, IsBackground = true }.Start();
        }

        public static void Sleep(int milliseconds, CancellationToken stop) => new ManualResetEventSlim(false, 0).Wait(milliseconds, stop);
    }

    static class Backoff
    {
        const int FirstMs = 250, LongestMs = 5000;

        // Not seeded by the clock, which clients that start together share.
        static readonly Random random = new Random(Guid.NewGuid().GetHashCode());

        /// <summary>A random delay, whose upper bound doubles with each failure, so that clients do not all retry at once.</summary>
        public static int Delay(int failures)
        {
            lock (random) return random.Next(Math.Min(LongestMs, FirstMs << Math.Min(failures, 8)));
        }
    }
}
