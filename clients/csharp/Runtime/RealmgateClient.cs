using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;
using System.Threading.Tasks;

namespace Realmgate
{
    /// <summary>
    /// Reads a Realmgate's server list, and holds a seat in one channel at a time. Use it from one thread. Every
    /// handler runs, and every task finishes, inside <see cref="Poll"/>.
    /// </summary>
    public sealed partial class RealmgateClient : IDisposable
    {
        readonly ClientSettings settings;
        readonly Lobby lobby;
        readonly ClientHandlers handlers;
        readonly PacketWriter writer = new PacketWriter();
        readonly Queue<ExceptionDispatchInfo> thrown = new Queue<ExceptionDispatchInfo>();
        int polls, lastCallId;
        bool isPolling, isDisposed;

        /// <param name="url">The gateway's, such as <c>https://play.example.org</c>.</param>
        /// <param name="options">Left out, the defaults.</param>
        public RealmgateClient(string url, ClientOptions options = null)
        {
            settings = new ClientSettings(url, options ?? new ClientOptions());
            lobby = new Lobby(settings);
            handlers = new ClientHandlers(Report, Rethrow);
            Entities = new ClientEntities(() => isDisposed, Report, Rethrow);
        }

        public event Action<ClientState> StateChanged;
        public event Action<QueuePlace> Queued;
        public event Action<Retry> Retrying;
        /// <summary>Each is followed by one <see cref="Closed"/>, before the next.</summary>
        public event Action<Seat> Joined;
        public event Action<Ending> Closed;
        public event Action<Notice> Noticed;
        /// <summary>Another session has left the channel.</summary>
        public event Action<int> Left;
        /// <summary>Every frame of the game, declared or not, before its packet's handlers.</summary>
        public event Action<Frame> FrameReceived
        {
            add { frameHandlers = (onFrame += value)?.GetInvocationList(); }
            remove { frameHandlers = (onFrame -= value)?.GetInvocationList(); }
        }
        /// <summary>A frame did not fit its packet, or a transfer failed. With no handler, <see cref="Poll"/> throws it.</summary>
        public event Action<Exception> Error;

        Action<Frame> onFrame;
        Delegate[] frameHandlers;

        public ClientState State { get; private set; }

        /// <summary>The copies of the entities that this client sees.</summary>
        public ClientEntities Entities { get; }

        /// <summary>Null without a seat.</summary>
        public Seat Seat => seated?.Seat;

        /// <summary>The last round trip to a DarkRift channel, in milliseconds.</summary>
        public double? Latency => seated?.Session.SendBuffer.Latency;

        /// <summary>The bytes that count towards <see cref="ClientOptions.BufferBytes"/>.</summary>
        public int Buffered => (seated ?? joining)?.Session.SendBuffer.Buffered ?? 0;

        /// <summary>The channels that are up, by host.</summary>
        public Task<ServerList> List() => Usable().lobby.List();

        /// <summary>Calls <c>onList</c> with the list now and after each change, until the result is disposed.</summary>
        public IDisposable Watch(Action<ServerList> onList, Action<RefusedException> onLost = null) =>
            Usable().lobby.Watch("lobby/servers", hosts => new ServerList(hosts), list => Emit(onList, list), cause => Emit(onLost, cause));

        /// <summary>The public rooms of a kind that have a free seat and these fields, the fullest first.</summary>
        public Task<List<ListedRoom>> ListRooms(string kind, Dictionary<string, object> fields = null) =>
            Usable().lobby.Ask(ListedRoom.PathOf(kind, fields), null, ListedRoom.AllIn);

        /// <summary>Like <see cref="Watch"/>, for such a list of rooms.</summary>
        public IDisposable WatchRooms(string kind, Dictionary<string, object> fields, Action<List<ListedRoom>> onList, Action<RefusedException> onLost = null) =>
            Usable().lobby.Watch(ListedRoom.PathOf(kind, fields), ListedRoom.AllIn, rooms => Emit(onList, rooms), cause => Emit(onLost, cause));

        /// <summary>Makes a new guest. Its token is all that identifies it, so keep that.</summary>
        public Task<Guest> CreateGuest() => Usable().lobby.CreateGuest();

        /// <summary>Handles a packet, until the result is disposed.</summary>
        public IDisposable On<T>(PacketType<T> type, Action<T> handler) where T : Packet =>
            handlers.Add(Checked(type), (value, sender) => { if (!isDisposed) handler((T)value); });

        /// <summary>Handles a packet and its sender, which is a session's id or 0 for the server.</summary>
        public IDisposable On<T>(PacketType<T> type, Action<T, int> handler) where T : Packet =>
            handlers.Add(Checked(type), (value, sender) => { if (!isDisposed) handler((T)value, sender); });

        /// <summary>Sends a packet, and never blocks. It throws in the lobby, and when the buffer is full.</summary>
        public void Send(Packet packet, Recipient to = default(Recipient))
        {
            PacketType type = Checked(packet.Declared);
            if (type.SentBy == SentBy.Server) throw new PacketException(type.Name, "is sent only by the server");
            Frame frame = packet.Draft(writer, to);
            Sender().Session.Send(frame.Buffer, frame.Length);
        }

        /// <summary>Makes a call, in order with the packets that are sent. The task gives its reply, or a <see cref="DeclinedException"/>.</summary>
        /// <param name="call">The request.</param>
        /// <param name="seconds">How long to wait, not counting time spent joining or resuming. Left out, twice <c>TimeoutSeconds</c>.</param>
        public Task<TReply> Call<TReply>(Call<TReply> call, double? seconds = null)
        {
            try
            {
                if (Usable().settings.Protocol.Framing != Framing.DarkRift)
                    throw new PacketException(call.DeclaredName, "is a call, which Feather cannot carry");
                if (seconds != null && !(seconds > 0)) throw new RealmgateException("invalid", "A call's seconds are above 0.");
                call.WriteRequest(writer, ++lastCallId);
                return Sender().Call(call, lastCallId, writer, seconds ?? settings.TimeoutMs * 2 / 1000.0);
            }
            catch (RealmgateException error)
            {
                return Task.FromException<TReply>(new DeclinedException(error.Code, error.Message, error));
            }
        }

        /// <summary>Sends a copy of a whole frame, as it is.</summary>
        public void SendFrame(byte[] frame)
        {
            if (settings.Protocol.Framing == Framing.DarkRift && Frame.Of(Framing.DarkRift, frame).Tag == ClientProtocol.ServerTag)
                throw new PacketException("The frame", "has tag 255, which is Realmgate's own");
            Sender().Session.Send(frame, frame.Length);
        }

        /// <summary>
        /// Runs the handlers of what has arrived, at most of so many frames and events, and gives their number. It never
        /// waits. A handler's exception comes out of here, and the next call carries on with the next frame.
        /// </summary>
        public int Poll(int most = int.MaxValue)
        {
            if (isPolling) throw new InvalidOperationException("Poll cannot be called from a handler.");
            isPolling = true;
            polls++;
            int count = 0;
            try
            {
                while (thrown.Count == 0 && count < most && !isDisposed && (Entities.Step() || lobby.Step() || StepJoining() || seated != null && seated.Step(polls))) count++;
            }
            finally
            {
                isPolling = false;
            }
            if (thrown.Count > 0) thrown.Dequeue().Throw();
            return count;
        }

        /// <summary>Leaves, waits up to a second for the server to have what was sent, and ends every task. No handler runs after.</summary>
        public void Dispose()
        {
            if (isDisposed) return;
            isDisposed = true;
            State = ClientState.Lobby;
            lobby.Dispose();
            PolledSession[] sessions = { joining, seated, transferred };
            joining = seated = transferred = null;
            foreach (PolledSession polled in sessions) polled?.Abandon();
            foreach (PolledSession polled in sessions) polled?.Session.Finish(1000);
        }

        void Deliver(Frame frame)
        {
            if (frameHandlers != null)
                foreach (Action<Frame> handler in frameHandlers) RunSafely(handler, frame);
            handlers.Dispatch(frame);
        }

        void Emit<T>(Action<T> listeners, T value)
        {
            if (listeners == null) return;
            foreach (Action<T> listener in listeners.GetInvocationList()) RunSafely(listener, value);
        }

        /// <summary>One handler's exception must not keep the others from running, or leave the client between two states.</summary>
        void RunSafely<T>(Action<T> handler, T value)
        {
            try
            {
                if (!isDisposed) handler(value);
            }
            catch (Exception error)
            {
                Rethrow(error);
            }
        }

        void Report(Exception error) => Emit(Error ?? Rethrow, error);

        void Rethrow(Exception error) => thrown.Enqueue(ExceptionDispatchInfo.Capture(error));

        PacketType Checked(PacketType type)
        {
            Framing framing = settings.Protocol.Framing;
            if (type.Address.Framing == framing) return type;
            throw new PacketException(type.Name, "is a " + type.Address.Framing + " packet, and this client's Framing is " + framing);
        }

        RealmgateClient Usable() => isDisposed ? throw new ObjectDisposedException(nameof(RealmgateClient)) : this;
    }
}
