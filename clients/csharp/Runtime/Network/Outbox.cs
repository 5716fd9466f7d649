using System;
using System.Collections.Generic;
using System.Threading;

namespace Realmgate
{
    /// <summary>
    /// A session's outgoing stream, kept until the server is known to have it. The game adds to it, and a thread for each
    /// link writes all that has gathered in one call.
    /// </summary>
    sealed class Outbox
    {
        /// <summary>A ping follows each stretch of this size. Their echoes free the buffer during a burst.</summary>
        const int StretchBytes = 8 * 1024;
        const int BeatsPerTimeout = 4;

        struct Pinged
        {
            public long Offset, Frames;
            public double SentAt;
            public Action OnEcho;
        }

        readonly object gate = new object();
        readonly Settings settings;
        readonly byte[] ping;
        readonly Queue<Pinged> pings = new Queue<Pinged>();
        byte[] bytes = new byte[1024];
        // Places in the stream: where `bytes` begins, what is still needed, what the link has, and the end.
        long origin, kept, written, total;
        long stretchStart, frames, confirmedFrames;
        double attachedAt, pingedAt;
        double? latency;
        Link link;
        bool isWriterIdle, isFinished, hasHungUp;

        public Outbox(Settings settings)
        {
            this.settings = settings;
            ping = settings.Protocol.Ping;
        }

        public double? Latency { get { lock (gate) return latency; } }
        public int Buffered { get { lock (gate) return (int)(total - (ping == null ? written : kept)); } }
        public long Unconfirmed { get { lock (gate) return frames - confirmedFrames; } }
        /// <summary>All of a finished stream that has no goodbye has been written.</summary>
        public bool HasHungUp { get { lock (gate) return hasHungUp; } }

        /// <summary>A frame sent after the end, before the game has heard of it, counts as unconfirmed.</summary>
        public void Send(byte[] frame, int size)
        {
            lock (gate)
            {
                long buffered = total - (ping == null ? written : kept);
                if (buffered + size > settings.BufferBytes)
                {
                    if (ping != null && pings.Count == 0) Ping(null);
                    throw new RealmgateException("limit", buffered + " bytes wait for the server, and " + size + " more would pass BufferBytes.");
                }
                Append(frame, size);
                frames++;
                if (ping != null && total - stretchStart >= Math.Min(StretchBytes, settings.BufferBytes / 4)) Ping(null);
            }
        }

        /// <summary><c>onEcho</c> runs on the session's thread once all that was sent before has arrived.</summary>
        public void Ping(Action onEcho)
        {
            lock (gate)
            {
                Append(ping, ping.Length);
                pings.Enqueue(new Pinged { Offset = stretchStart = total, Frames = frames, SentAt = pingedAt = Background.Now, OnEcho = onEcho });
            }
        }

        public void Echoed()
        {
            Pinged echoed;
            lock (gate)
            {
                if (pings.Count == 0) return;
                echoed = pings.Dequeue();
                if (echoed.SentAt >= attachedAt) latency = Background.Now - echoed.SentAt;
                kept = Math.Max(kept, Math.Min(echoed.Offset, written));
                confirmedFrames = Math.Max(confirmedFrames, echoed.Frames);
            }
            echoed.OnEcho?.Invoke();
        }

        /// <summary>Ends the stream: with a last ping and a goodbye, or else by hanging up once all is written.</summary>
        public void Finish(Action onConfirmed)
        {
            lock (gate)
            {
                isFinished = true;
                Monitor.PulseAll(gate);
                if (ping == null) return;
                Ping(onConfirmed);
                Append(settings.Protocol.Goodbye, settings.Protocol.Goodbye.Length);
            }
        }

        /// <summary>Carries on from the byte that the server needs next, if that is still here.</summary>
        public bool Attach(Link next)
        {
            lock (gate)
            {
                if (next.ServerHas < kept || next.ServerHas > total) return false;
                if (next.ServerHas == total) confirmedFrames = frames;
                kept = written = next.ServerHas;
                attachedAt = Background.Now;
                link = next;
            }
            Background.Start("writer", () => WriteTo(next));
            return true;
        }

        public void Detach()
        {
            lock (gate)
            {
                link = null;
                Monitor.PulseAll(gate);
            }
        }

        void Append(byte[] frame, int size)
        {
            if (total - origin + size > bytes.Length)
            {
                // Half of the room stays free, so each byte is moved about once.
                int live = (int)(total - kept);
                byte[] next = (live + size) * 2L > bytes.Length ? new byte[(live + size) * 2] : bytes;
                Buffer.BlockCopy(bytes, (int)(kept - origin), next, 0, live);
                bytes = next;
                origin = kept;
            }
            Buffer.BlockCopy(frame, 0, bytes, (int)(total - origin), size);
            total += size;
            if (isWriterIdle) Monitor.PulseAll(gate);
            isWriterIdle = false;
        }

        void WriteTo(Link mine)
        {
            var chunk = new byte[16 * 1024];
            for (int size; (size = Take(mine, chunk)) > 0;)
                if (!mine.Write(chunk, size)) return;
        }

        /// <summary>Waits for bytes to write, and pings meanwhile. Gives 0 when this link has no more to do.</summary>
        int Take(Link mine, byte[] chunk)
        {
            int beatMs = Math.Max(1, settings.TimeoutMs / BeatsPerTimeout);
            lock (gate)
            {
                for (; link == mine; Monitor.Wait(gate, beatMs))
                {
                    if (ping != null && !isFinished && pings.Count == 0 && Background.Now - pingedAt >= beatMs - 1) Ping(null);
                    int size = (int)Math.Min(chunk.Length, total - written);
                    if (size > 0)
                    {
                        Buffer.BlockCopy(bytes, (int)(written - origin), chunk, 0, size);
                        written += size;
                        // With no pings there is no telling, so the newest bytes are kept. A resume that needs more fails.
                        if (ping == null) kept = Math.Max(kept, written - settings.BufferBytes);
                        return size;
                    }
                    if (isFinished && ping == null)
                    {
                        hasHungUp = true;
                        mine.HangUp();
                        break;
                    }
                    isWriterIdle = true;
                }
                return 0;
            }
        }
    }
}
