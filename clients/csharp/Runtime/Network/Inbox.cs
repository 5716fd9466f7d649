using System;
using System.Collections.Generic;
using System.Threading;

namespace Realmgate
{
    /// <summary>What a session tells the game's thread, in the order in which it happened.</summary>
    interface ISessionListener
    {
        void OnQueue(QueuePlace place);
        void OnRetry(Retry retry);
        void OnRefused(RefusedException refusal);
        void OnSeat(Seat seat);
        void OnConnection(bool isUp);
        void OnFrame(Frame frame);
        void OnFlushed();
        void OnLeft(int session);
        void OnNotice(Notice notice);
        void OnTransfer();
        void OnEnd(Ending ending);
    }

    /// <summary>
    /// Frames and events on their way to the game's thread. One batch fills while the game reads the other, so a poll
    /// takes the lock once and a frame allocates nothing.
    /// </summary>
    sealed class Inbox
    {
        /// <summary>What an event counts for towards the limit, besides any frame that it came from.</summary>
        const int EventBytes = 128;

        sealed class Batch
        {
            public byte[] Bytes = new byte[0];
            public int Length;
            public long Weight;
            /// <summary>Each event, after so many of the bytes.</summary>
            public readonly Queue<KeyValuePair<int, Action<ISessionListener>>> Events = new Queue<KeyValuePair<int, Action<ISessionListener>>>();
        }

        readonly object sync = new object();
        readonly Framing framing;
        readonly int limit;
        readonly Action<long> onTaken;
        /// <summary>How many of the session's bytes have arrived, Realmgate's own frames too.</summary>
        long received;
        Batch filling = new Batch(), reading = new Batch();
        bool isClosed;
        int at, lastPoll;

        /// <summary><c>onTaken</c> hears at each poll how many of the session's bytes the game has reached.</summary>
        public Inbox(Framing framing, int limit, Action<long> onTaken)
        {
            this.onTaken = onTaken;
            this.framing = framing;
            this.limit = limit;
        }

        /// <summary>Holds the network's thread back while the game is too far behind.</summary>
        public void WaitForRoom()
        {
            lock (sync)
                while (filling.Weight >= limit && !isClosed) Monitor.Wait(sync);
        }

        /// <summary>Adds whole frames.</summary>
        public void Add(byte[] bytes, int offset, int size)
        {
            lock (sync)
            {
                if (isClosed) return;
                Batch batch = filling;
                if (batch.Length + size > batch.Bytes.Length) Array.Resize(ref batch.Bytes, Math.Max(batch.Length + size, batch.Bytes.Length * 2));
                Buffer.BlockCopy(bytes, offset, batch.Bytes, batch.Length, size);
                batch.Length += size;
                batch.Weight += size;
            }
        }

        /// <summary>All that is for the game in so many of the session's bytes has been added.</summary>
        public void MarkReceived(long bytes)
        {
            lock (sync) received = bytes;
        }

        /// <summary>Returns false if the inbox is closed, and the event is dropped.</summary>
        public bool Post(Action<ISessionListener> tell, int size = 0)
        {
            lock (sync)
            {
                if (isClosed) return false;
                filling.Events.Enqueue(new KeyValuePair<int, Action<ISessionListener>>(filling.Length, tell));
                filling.Weight += EventBytes + size;
                return true;
            }
        }

        /// <summary>Takes nothing more after this event, if there is one.</summary>
        public void Close(Action<ISessionListener> last)
        {
            lock (sync)
            {
                if (last != null) Post(last);
                isClosed = true;
                Monitor.PulseAll(sync);
            }
        }

        /// <summary>Tells of the next frame or event, if there is one. A poll gets one new batch, so it always ends.</summary>
        public bool Step(int poll, ISessionListener listener)
        {
            for (;;)
            {
                Batch batch = reading;
                if (batch.Events.Count > 0 && batch.Events.Peek().Key <= at)
                {
                    batch.Events.Dequeue().Value(listener);
                    return true;
                }
                if (at < batch.Length)
                {
                    var frame = new Frame(framing, batch.Bytes, at, (int)Frame.Measure(framing, batch.Bytes, at, batch.Length));
                    at += frame.Length;
                    listener.OnFrame(frame);
                    return true;
                }
                if (poll == lastPoll) return false;
                lastPoll = poll;
                batch.Weight = batch.Length = at = 0;
                long taken;
                lock (sync)
                {
                    taken = received;
                    reading = filling;
                    filling = batch;
                    if (reading.Weight >= limit) Monitor.PulseAll(sync);
                }
                onTaken(taken);
            }
        }
    }
}
