using System.Collections.Generic;
using System.Threading.Tasks;

namespace Realmgate
{
    // The seat that the client has, and the one that it is asking for. All of this runs on the game's thread.
    public sealed partial class RealmgateClient
    {
        PolledSession seated, joining;
        /// <summary>A session that was transferred during the player's own join. If that is refused, the client follows.</summary>
        PolledSession transferred;

        /// <summary>
        /// Takes a seat, or fails with a <see cref="RefusedException"/>. A seated client changes channel, and keeps its old
        /// seat if refused. A later <c>Join</c> or <c>Leave</c> cancels it.
        /// </summary>
        public Task<Seat> Join(JoinRequest request)
        {
            var session = new ClientSession(Usable().settings, new SeatRequester(settings, request));
            var polled = new PolledSession(this, session);
            (seated ?? transferred)?.Session.WaitFor(session);
            Replace(polled);
            session.Start();
            return polled.Joined.Task;
        }

        /// <summary>Leaves the queue or the channel, once the server has all that was sent.</summary>
        public Task Leave()
        {
            PolledSession polled = seated;
            LeaveSession();
            Replace(null);
            return polled?.Ended.Task ?? Task.FromResult(true);
        }

        /// <summary>Finishes when a DarkRift server has everything sent so far, and fails if the session ends first.</summary>
        public Task Flush()
        {
            if (settings.Protocol.Ping == null) throw new RealmgateException("invalid", "Feather has no frame by which the server could confirm.");
            return Sender().Flush();
        }

        PolledSession Sender()
        {
            if (Usable().seated?.IsActive != true)
                return joining ?? throw new RealmgateException("unavailable", "The client is in no channel. Join one before sending.");
            Entities.Motion.BeforeSend();
            return seated;
        }

        void LeaveSession()
        {
            seated?.Leave();
            transferred?.Leave();
            transferred = null;
        }

        /// <summary>Makes a transfer the join that is under way, unless the player's own is.</summary>
        void FollowTransfer()
        {
            if (joining != null || transferred == null) return;
            joining = transferred.Follow();
            transferred = null;
        }

        void Replace(PolledSession next)
        {
            PolledSession earlier = joining;
            joining = next;
            earlier?.Abandon();
            EmitState();
        }

        /// <summary>A new seat waits until the old one has ended, so that their frames never mix.</summary>
        bool StepJoining()
        {
            if (joining == null) return false;
            if (joining.Seat == null) return joining.Step(polls);
            if (seated != null) return false;
            PolledSession polled = seated = joining;
            joining = null;
            Entities.Begin(polled.Session.SendBuffer);
            EmitState();
            Emit(Joined, polled.Seat);
            polled.Joined.TrySetResult(polled.Seat);
            return true;
        }

        void EmitState()
        {
            ClientState state =
                seated != null ? (seated.IsResuming ? ClientState.Resuming : ClientState.Seated) :
                joining != null ? (joining.IsQueued ? ClientState.Queued : ClientState.Joining) : ClientState.Lobby;
            if (state != State) Emit(StateChanged, State = state);
        }

        /// <summary>A session as the game knows it from <c>Poll</c>. Its own thread may be further on.</summary>
        sealed class PolledSession : ISessionListener
        {
            public readonly ClientSession Session;
            public readonly TaskCompletionSource<Seat> Joined = new TaskCompletionSource<Seat>();
            public readonly TaskCompletionSource<bool> Ended = new TaskCompletionSource<bool>();
            public Seat Seat;
            public bool IsQueued, IsResuming;
            readonly RealmgateClient client;
            readonly Queue<TaskCompletionSource<bool>> flushes = new Queue<TaskCompletionSource<bool>>();
            readonly PendingCalls calls;
            PolledSession successor;
            /// <summary>What was wrong with an entity frame. The game hears nothing of what had arrived behind that.</summary>
            PacketException junk;
            bool isTransfer, isFollowed;

            public PolledSession(RealmgateClient client, ClientSession session)
            {
                this.client = client;
                Session = session;
                calls = new PendingCalls(session.CallClock);
            }

            /// <summary>What the game sends is for this session.</summary>
            public bool IsActive => !Session.IsLeaving && !isFollowed;

            PolledSession Successor =>
                successor ?? (Session.Successor == null ? null : successor = new PolledSession(client, Session.Successor) { isTransfer = true });

            /// <summary>Finds this session or one that it was transferred to.</summary>
            PolledSession Find(ClientSession session) => session == Session ? this : Successor.Find(session);

            public PolledSession Follow()
            {
                isFollowed = true;
                Session.WaitFor(null);
                return Successor;
            }

            public void Leave()
            {
                Session.Leave();
                if (!isFollowed) Successor?.Abandon();
            }

            /// <summary>A call times out only after all that has arrived is handled, since its answer may be among that.</summary>
            public bool Step(int poll)
            {
                if (Session.Inbox.Step(poll, this)) return true;
                client.Entities.Motion.SendDue();
                return calls.Expire();
            }

            public void Abandon()
            {
                Session.Abandon();
                Successor?.Abandon();
                Joined.TrySetCanceled();
                Ended.TrySetCanceled();
                FailPending();
            }

            public Task Flush()
            {
                var flushed = new TaskCompletionSource<bool>();
                Find(Session.Flush()).flushes.Enqueue(flushed);
                return flushed.Task;
            }

            public Task<TReply> Call<TReply>(Call<TReply> call, int id, PacketWriter request, double seconds) =>
                Find(Session.Send(request.Buffer, request.At)).calls.Add(call, id, seconds);

            public void OnFlushed() => flushes.Dequeue().SetResult(true);

            void FailPending()
            {
                calls.FailAll(Session.WasSeated);
                while (flushes.Count > 0) flushes.Dequeue().SetException(new RealmgateException("unavailable", "The server did not confirm what was sent."));
            }

            public void OnQueue(QueuePlace place)
            {
                IsQueued = true;
                client.EmitState();
                client.Emit(client.Queued, place);
            }

            public void OnRetry(Retry retry) => client.Emit(client.Retrying, retry);

            public void OnRefused(RefusedException refusal)
            {
                client.joining = null;
                client.FollowTransfer();
                client.EmitState();
                if (isTransfer) client.Report(refusal);
                else Joined.TrySetException(refusal);
                FailPending();
            }

            public void OnSeat(Seat seat)
            {
                if (!seat.IsExternal)
                {
                    Seat = seat;
                    if (!isTransfer) client.LeaveSession();
                    return;
                }
                client.joining = null;
                client.FollowTransfer();
                client.EmitState();
                Joined.TrySetResult(seat);
                FailPending();
            }

            public void OnConnection(bool isUp)
            {
                IsResuming = !isUp;
                client.EmitState();
            }

            public void OnFrame(Frame frame)
            {
                if (junk != null) return;
                if (ClientProtocol.IsAnswer(frame)) calls.Settle(frame);
                else if (ClientProtocol.IsEntities(frame)) ReceiveEntities(frame);
                else client.Deliver(frame);
            }

            void ReceiveEntities(Frame frame)
            {
                try
                {
                    client.Entities.Receive(frame);
                }
                catch (PacketException error)
                {
                    junk = error;
                    // Closing can block on some runtimes, and this is the game's thread.
                    Background.Start("close", () => Session.EndForJunk(junk));
                }
            }

            public void OnLeft(int session)
            {
                if (junk == null) client.Emit(client.Left, session);
            }

            public void OnNotice(Notice notice)
            {
                if (junk != null) return;
                if (notice.Type != "closed" || !IsReplacedByOwnJoin(notice.Fields.Text("reason"))) client.Emit(client.Noticed, notice);
            }

            // The server ends a player's old session before it welcomes the new one.
            bool IsReplacedByOwnJoin(string reason) => reason == "replaced" && client.joining != null;

            public void OnTransfer()
            {
                if (Session.IsLeaving) return;
                client.transferred = this;
                client.FollowTransfer();
            }

            public void OnEnd(Ending ending)
            {
                client.seated = null;
                if (IsReplacedByOwnJoin(ending.Reason))
                {
                    ending.Reason = "left";
                    ending.Message = "";
                }
                else if (junk != null && !Session.IsLeaving && !isFollowed)
                {
                    // The session's own thread may have met another end first.
                    ending.Reason = "protocol";
                    ending.Message = ClientSession.Explain(junk);
                }
                client.Entities.Clear();
                client.EmitState();
                client.Emit(client.Closed, ending);
                Ended.TrySetResult(true);
                FailPending();
            }
        }
    }
}
