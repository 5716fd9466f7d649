using System.IO;
using System.Net.Sockets;

namespace Realmgate
{
    /// <summary>
    /// A socket's stream whose reads time out by the clock. <c>Socket.ReceiveTimeout</c> will not do: under Mono, each
    /// garbage collection interrupts the wait, which then starts afresh.
    /// </summary>
    sealed class TimedStream : NetworkStream
    {
        /// <summary>Short, since a collection may disturb these waits too.</summary>
        const int PollMicroseconds = 50 * 1000;

        /// <summary>How long a read waits, or with 0 for ever.</summary>
        public volatile int TimeoutMs;

        public TimedStream(Socket socket) : base(socket, true) { }

        public override int Read(byte[] buffer, int offset, int size)
        {
            double began = Background.Now;
            while (TimeoutMs > 0 && !Socket.Poll(PollMicroseconds, SelectMode.SelectRead))
                if (Background.Now - began >= TimeoutMs) throw new IOException("it was silent for too long");
            return base.Read(buffer, offset, size);
        }
    }
}
