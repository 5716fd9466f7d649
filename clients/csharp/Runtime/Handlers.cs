using System;
using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>The game's handlers of packets. They outlast any session.</summary>
    sealed class Handlers
    {
        sealed class Topic
        {
            public PacketType Type;
            /// <summary>Replaced and never changed, so a handler may add or remove others.</summary>
            public Action<Packet, int>[] Calls = new Action<Packet, int>[0];
        }

        readonly Dictionary<int, Topic[]> byAddress = new Dictionary<int, Topic[]>();
        readonly PacketReader reader = new PacketReader();
        readonly Action<Exception> onMisfit, onThrow;

        public Handlers(Action<Exception> onMisfit, Action<Exception> onThrow)
        {
            this.onMisfit = onMisfit;
            this.onThrow = onThrow;
        }

        public IDisposable Add(PacketType type, Action<Packet, int> call)
        {
            int key = type.Address.Key;
            if (!byAddress.TryGetValue(key, out Topic[] topics)) topics = new Topic[0];
            Topic topic = Array.Find(topics, one => one.Type == type);
            if (topic == null) byAddress[key] = With(topics, topic = new Topic { Type = type });
            topic.Calls = With(topic.Calls, call);
            return new Subscription(() =>
            {
                topic.Calls = Array.FindAll(topic.Calls, other => !ReferenceEquals(other, call));
                if (topic.Calls.Length == 0) byAddress[key] = Array.FindAll(byAddress[key], other => other != topic);
            });
        }

        /// <summary>Hands a frame to the handlers of the first packet that it fits, longest header first.</summary>
        public void Dispatch(Frame frame)
        {
            PacketType misfit = null;
            if (Offer(PacketAddress.KeyOf(frame.Tag, frame.Subject), frame, ref misfit)) return;
            if (frame.Framing == Framing.Feather && Offer(PacketAddress.KeyOf(frame.Tag, PacketAddress.NoSubject), frame, ref misfit)) return;
            if (misfit == null) return;
            misfit.Read(frame, reader, true, out PacketException cause);
            string sender = frame.Sender == 0 ? "the server" : "session " + frame.Sender;
            onMisfit(new RealmgateException("packet", "A frame from " + sender + " was dropped. " + cause.Message, cause));
        }

        bool Offer(int key, Frame frame, ref PacketType misfit)
        {
            if (!byAddress.TryGetValue(key, out Topic[] topics)) return false;
            int sender = frame.Sender;
            foreach (Topic topic in topics)
            {
                // The server relays what it does not know, so another client could pose as it.
                if (topic.Type.SentBy == (sender == 0 ? SentBy.Client : SentBy.Server)) continue;
                if (frame.Framing == Framing.Feather && !topic.Type.Address.Marks(frame)) continue;
                Packet value = topic.Type.Read(frame, reader, false, out PacketException ignored);
                if (value == null)
                {
                    misfit = misfit ?? topic.Type;
                    continue;
                }
                foreach (Action<Packet, int> call in topic.Calls)
                {
                    try
                    {
                        call(value, sender);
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
