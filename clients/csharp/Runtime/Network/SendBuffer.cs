using System;
using System.Collections.Generic;
using System.Threading;

namespace Realmgate
{
    /// <summary>
    /// A session's outgoing stream, kept until the server is known to have it. The game adds to it, and a thread for each
    /// connection writes all that has gathered in one call.
    /// </summary>
    sealed class SendBuffer
    {
        /// <summary>A ping is sent after this many bytes. Its echo frees the buffer during a burst.</summary>
        const int PingEveryBytes = 8 * 1024;
        const int PingsPerTimeout = 4;

        struct SentPing
        {
            public long Offset, Frames;
            public double SentAt;
            public Action OnEcho;
        }

        readonly object sync = new object();
        readonly ClientSettings settings;
        readonly byte[] ping;
        readonly Queue<SentPing> pings = new Queue<SentPing>();
        byte[] bytes = new byte[1024];
        // Places in the stream: where `bytes` begins, what is still needed, what the connection has, and the end.
        long origin, kept, written, total;
        long lastPingOffset, frames, confirmedFrames;
        double attachedAt, pingedAt;
        double? latency;
        ClientConnection connection;
        bool isWriterIdle, isFinished, hasEndedWriting;

        public SendBuffer(ClientSettings settings)
        {
            this.settings = settings;
            ping = settings.Protocol.Ping;
        }

        public double? Latency { get { lock (sync) return latency; } }
        public int Buffered { get { lock (sync) return (int)(total - (ping == null ? written : kept)); } }
        public long Unconfirmed { get { lock (sync) return frames - confirmedFrames; } }
        /// <summary>All of a finished stream that has no goodbye has been written.</summary>
        public bool HasEndedWriting { get { lock (sync) return hasEndedWriting; } }

        /// <summary>A frame sent after the end, before the game has heard of it, counts as unconfirmed.</summary>
        public void Send(byte[] frame, int size)
        {
            lock (sync)
            {
                long buffered = total - (ping == null ? written : kept);
                if (buffered + size > settings.BufferBytes)
                {
                    if (ping != null && pings.Count == 0) Ping(null);
                    throw new RealmgateException("limit", buffered + " bytes wait for the server, and " + size + " more would pass BufferBytes.");
                }
                Append(frame, size);
                frames++;
                if (ping != null && total - lastPingOffset >= Math.Min(PingEveryBytes, settings.BufferBytes / 4)) Ping(null);
            }
        }

        /// <summary>Sends a frame of Realmgate's own, which is never refused and does not count as the game's.</summary>
        public void SendOwn(byte[] frame, int size)
        {
            lock (sync)
                if (!isFinished) Append(frame, size);
        }

        /// <summary><c>onEcho</c> runs on the session's thread once all that was sent before has arrived.</summary>
        public void Ping(Action onEcho)
        {
            lock (sync)
            {
                Append(ping, ping.Length);
                pings.Enqueue(new SentPing { Offset = lastPingOffset = total, Frames = frames, SentAt = pingedAt = Background.Now, OnEcho = onEcho });
            }
        }

        public void Echoed()
        {
            SentPing echoed;
            lock (sync)
            {
                if (pings.Count == 0) return;
                echoed = pings.Dequeue();
                if (echoed.SentAt >= attachedAt) latency = Background.Now - echoed.SentAt;
                kept = Math.Max(kept, Math.Min(echoed.Offset, written));
                confirmedFrames = Math.Max(confirmedFrames, echoed.Frames);
            }
            echoed.OnEcho?.Invoke();
        }

        /// <summary>Ends the stream: with a last ping and a goodbye, or else by closing once all is written.</summary>
        public void Finish(Action onConfirmed)
        {
            lock (sync)
            {
                isFinished = true;
                Monitor.PulseAll(sync);
                if (ping == null) return;
                Ping(onConfirmed);
                Append(settings.Protocol.Goodbye, settings.Protocol.Goodbye.Length);
            }
        }

        /// <summary>Resends from the byte that the server needs next. Returns false if that byte is no longer kept.</summary>
        public bool Attach(ClientConnection next)
        {
            lock (sync)
            {
                if (next.ServerHas < kept || next.ServerHas > total) return false;
                if (next.ServerHas == total) confirmedFrames = frames;
                kept = written = next.ServerHas;
                attachedAt = Background.Now;
                connection = next;
            }
            Background.Start("writer", () => WriteTo(next));
            return true;
        }

        public void Detach()
        {
            lock (sync)
            {
                connection = null;
                Monitor.PulseAll(sync);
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
            if (isWriterIdle) Monitor.PulseAll(sync);
            isWriterIdle = false;
        }

        void WriteTo(ClientConnection mine)
        {
            var chunk = new byte[16 * 1024];
            for (int size; (size = Take(mine, chunk)) > 0;)
                if (!mine.Write(chunk, size)) return;
        }

        /// <summary>Waits for bytes to write, and pings meanwhile. Gives 0 when this connection has no more to do.</summary>
        int Take(ClientConnection mine, byte[] chunk)
        {
            int pingMs = Math.Max(1, settings.TimeoutMs / PingsPerTimeout);
            lock (sync)
            {
                for (; connection == mine; Monitor.Wait(sync, pingMs))
                {
                    if (ping != null && !isFinished && pings.Count == 0 && Background.Now - pingedAt >= pingMs - 1) Ping(null);
                    int size = (int)Math.Min(chunk.Length, total - written);
                    if (size > 0)
                    {
                        Buffer.BlockCopy(bytes, (int)(written - origin), chunk, 0, size);
                        written += size;
                        // Without pings nothing is confirmed, so only the newest bytes are kept for a resume.
                        if (ping == null) kept = Math.Max(kept, written - settings.BufferBytes);
                        return size;
                    }
                    if (isFinished && ping == null)
                    {
                        hasEndedWriting = true;
                        mine.EndWriting();
                        break;
                    }
                    isWriterIdle = true;
                }
                return 0;
            }
        }
    }
}
