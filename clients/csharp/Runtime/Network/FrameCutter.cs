using System;

namespace Realmgate
{
    /// <summary>Cuts a session's incoming stream into frames, whichever connections it comes by.</summary>
    sealed class FrameCutter
    {
        const int LargestFrame = 16 * 1024 * 1024;

        /// <summary>Bytes so far, those of an unfinished frame too.</summary>
        public long Received;
        readonly ClientProtocol protocol;
        readonly Inbox inbox;
        readonly Action<Frame> onOwnFrame;
        /// <summary>Null once it has run.</summary>
        Action onFirstEntities;
        /// <summary>It grows with the bytes that arrive, never with the size that they claim.</summary>
        byte[] bytes = new byte[32 * 1024];
        int held;

        public FrameCutter(ClientProtocol protocol, Inbox inbox, Action<Frame> onOwnFrame, Action onFirstEntities)
        {
            this.protocol = protocol;
            this.inbox = inbox;
            this.onOwnFrame = onOwnFrame;
            this.onFirstEntities = onFirstEntities;
        }

        /// <summary>Reads once, and says whether the connection is still good. Junk throws.</summary>
        public bool ReadFrom(ClientConnection connection)
        {
            if (held == bytes.Length) Array.Resize(ref bytes, held * 2);
            int count = connection.Read(bytes, held), end = held + count, at = 0, run = 0;
            Received += count;
            try
            {
                while (at < end)
                {
                    bool isFiller = protocol.Framing == Framing.Feather && bytes[at] == 0;
                    long size = isFiller ? 1 : Frame.Measure(protocol.Framing, bytes, at, end);
                    if (size > LargestFrame) throw new PacketException("The frame", "claims " + size + " bytes, which is over the limit of 16 MiB");
                    if (size == 0 || size > end - at) break;
                    var frame = new Frame(protocol.Framing, bytes, at, (int)size);
                    at += frame.Length;
                    if (onFirstEntities != null && ClientProtocol.IsEntities(frame))
                    {
                        onFirstEntities();
                        onFirstEntities = null;
                    }
                    if (!isFiller && !protocol.IsOwn(frame)) continue;
                    inbox.Add(bytes, run, frame.Offset - run);
                    run = at;
                    if (!isFiller) onOwnFrame(frame);
                }
            }
            finally
            {
                // The game's frames go in runs, and those before any junk are good.
                inbox.Add(bytes, run, at - run);
            }
            inbox.MarkReceived(Received);
            held = end - at;
            if (at > 0) Buffer.BlockCopy(bytes, at, bytes, 0, held);
            return count > 0;
        }
    }
}
