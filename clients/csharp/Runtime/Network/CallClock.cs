using System.Diagnostics;

namespace Realmgate
{
    /// <summary>
    /// The clock of a session's calls. It runs only while an answer could arrive: not before the seat, during a resume,
    /// or while reading waits for the game to poll.
    /// </summary>
    sealed class CallClock
    {
        readonly Stopwatch watch = new Stopwatch();

        public double Seconds { get { lock (watch) return watch.Elapsed.TotalSeconds; } }

        public void Start()
        {
            lock (watch) watch.Start();
        }

        public void Stop()
        {
            lock (watch) watch.Stop();
        }
    }
}
