using System;
using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>The game's handlers of packets. They stay in place from one session to the next.</summary>
    sealed class ClientHandlers
    {
        sealed class PacketHandlers
        {
            public PacketType Type;
            /// <summary>Replaced and never changed, so a handler may add or remove others.</summary>
            public Action<Packet, int>[] Callbacks = new Action<Packet, int>[0];
        }

        readonly Dictionary<int, PacketHandlers[]> byAddress = new Dictionary<int, PacketHandlers[]>();
        readonly PacketReader reader = new PacketReader();
        readonly Action<Exception> onMismatch, onThrow;

        public ClientHandlers(Action<Exception> onMismatch, Action<Exception> onThrow)
        {
            this.onMismatch = onMismatch;
            this.onThrow = onThrow;
        }

        public IDisposable Add(PacketType type, Action<Packet, int> callback)
        {
            int key = type.Address.Key;
            if (!byAddress.TryGetValue(key, out PacketHandlers[] topics)) topics = new PacketHandlers[0];
            PacketHandlers topic = Array.Find(topics, one => one.Type == type);
            if (topic == null) byAddress[key] = With(topics, topic = new PacketHandlers { Type = type });
            topic.Callbacks = With(topic.Callbacks, callback);
            return new Subscription(() =>
            {
                topic.Callbacks = Array.FindAll(topic.Callbacks, other => !ReferenceEquals(other, callback));
                if (topic.Callbacks.Length == 0) byAddress[key] = Array.FindAll(byAddress[key], other => other != topic);
            });
        }

        /// <summary>Hands a frame to the handlers of the first packet that it fits, longest header first.</summary>
        public void Dispatch(Frame frame)
        {
            PacketType mismatched = null;
            if (TryDispatch(PacketAddress.KeyOf(frame.Tag, frame.Subject), frame, ref mismatched)) return;
            if (frame.Framing == Framing.Feather && TryDispatch(PacketAddress.KeyOf(frame.Tag, PacketAddress.NoSubject), frame, ref mismatched)) return;
            if (mismatched == null) return;
            mismatched.Read(frame, reader, true, out PacketException cause);
            string sender = frame.Sender == 0 ? "the server" : "session " + frame.Sender;
            onMismatch(new RealmgateException("packet", "A frame from " + sender + " was dropped. " + cause.Message, cause));
        }

        bool TryDispatch(int key, Frame frame, ref PacketType mismatched)
        {
            if (!byAddress.TryGetValue(key, out PacketHandlers[] topics)) return false;
            int sender = frame.Sender;
            foreach (PacketHandlers topic in topics)
            {
                // The server relays what it does not know, so another client could pose as it.
                if (topic.Type.SentBy == (sender == 0 ? SentBy.Client : SentBy.Server)) continue;
                if (frame.Framing == Framing.Feather && !topic.Type.Address.Marks(frame)) continue;
                Packet value = topic.Type.Read(frame, reader, false, out PacketException ignored);
                if (value == null)
                {
                    mismatched = mismatched ?? topic.Type;
                    continue;
                }
                foreach (Action<Packet, int> callback in topic.Callbacks)
                {
                    try
                    {
                        callback(value, sender);
                    }
                    catch (Exception error)
                    {
                        onThrow(error);
                    }
                }
                return true;
            }
            return false;
        }

        static T[] With<T>(T[] items, T item)
        {
            Array.Resize(ref items, items.Length + 1);
            items[items.Length - 1] = item;
            return items;
        }
    }

    /// <summary>Undoes something, once.</summary>
    sealed class Subscription : IDisposable
    {
        Action undo;

        public Subscription(Action undo)
        {
            this.undo = undo;
        }

        public void Dispose()
        {
            undo?.Invoke();
            undo = null;
        }
    }
}
