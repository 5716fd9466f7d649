using System.Collections.Generic;
using System.Threading.Tasks;

namespace Realmgate
{
    // Which seat the client has and which it is after. All of this runs on the game's thread.
    public sealed partial class RealmgateClient
    {
        Stay seated, joining;

        /// <summary>
        /// Takes a seat, or fails with a <see cref="RefusedException"/>. A seated client changes channel, and keeps its old
        /// seat if refused. A later <c>Join</c> or <c>Leave</c> cancels it.
        /// </summary>
        public Task<Seat> Join(JoinRequest request)
        {
            var session = new Session(Usable().settings, new Dialler(settings, request));
            var stay = new Stay(this, session);
            Replace(stay);
            session.Start();
            return stay.Joined.Task;
        }

        /// <summary>Leaves the queue or the channel, once the server has all that was sent.</summary>
        public Task Leave()
        {
            Stay stay = seated;
            stay?.Session.Leave();
            Replace(null);
            return stay?.Ended.Task ?? Task.FromResult(true);
        }

        /// <summary>Finishes when a DarkRift server has everything sent so far, and fails if the session ends first.</summary>
        public Task Flush()
        {
            if (settings.Protocol.Ping == null) throw new RealmgateException("invalid", "Feather has no frame by which the server could confirm.");
            return Sender().Flush();
        }

        Stay Sender() =>
            (Usable().seated?.Session.IsLeaving == false ? seated : joining) ??
            throw new RealmgateException("unavailable", "The client is in no channel. Join one before sending.");

        void Replace(Stay next)
        {
            Stay earlier = joining;
            joining = next;
            earlier?.Abandon();
            Settle();
        }

        /// <summary>A new seat waits until the old one has ended, so that their frames never mix.</summary>
        bool StepJoining()
        {
            if (joining == null) return false;
            if (joining.Seat == null) return joining.Step(polls);
            if (seated != null) return false;
            Stay stay = seated = joining;
            joining = null;
            Settle();
            Emit(Joined, stay.Seat);
            stay.Joined.TrySetResult(stay.Seat);
            return true;
        }

        void Settle()
        {
            // The player's own choice of channel goes before the server's.
            if (seated != null) seated.Session.FollowsTransfers = joining == null;
            ClientState state =
                seated != null ? (seated.IsResuming ? ClientState.Resuming : ClientState.Seated) :
                joining != null ? (joining.IsQueued ? ClientState.Queued : ClientState.Joining) : ClientState.Lobby;
            if (state != State) Emit(StateChanged, State = state);
        }

        /// <summary>A session as the game has seen it so far.</summary>
        sealed class Stay : ISessionListener
        {
            public readonly Session Session;
            public readonly TaskCompletionSource<Seat> Joined = new TaskCompletionSource<Seat>();
            public readonly TaskCompletionSource<bool> Ended = new TaskCompletionSource<bool>();
            public Seat Seat;
            public bool IsQueued, IsResuming;
            readonly RealmgateClient client;
            readonly Queue<TaskCompletionSource<bool>> flushes = new Queue<TaskCompletionSource<bool>>();
            bool isTransfer;

            public Stay(RealmgateClient client, Session session)
            {
                this.client = client;
                Session = session;
            }

            public bool Step(int poll) => Session.Inbox.Step(poll, this);

            public void Abandon()
            {
                Session.Abandon();
                Joined.TrySetCanceled();
                Ended.TrySetCanceled();
                FailFlushes();
            }

            public Task Flush()
            {
                var flushed = new TaskCompletionSource<bool>();
                flushes.Enqueue(flushed);
                Session.Outbox.Ping(() => Session.Inbox.Post(listener => flushes.Dequeue().SetResult(true)));
                return flushed.Task;
            }

            void FailFlushes()
            {
                while (flushes.Count > 0) flushes.Dequeue().SetException(new RealmgateException("unavailable", "The server did not confirm what was sent."));
            }

            public void OnQueue(QueuePlace place)
            {
                IsQueued = true;
                client.Settle();
                client.Emit(client.Queued, place);
            }

            public void OnRetry(Retry retry) => client.Emit(client.Retrying, retry);

            public void OnRefused(RefusedException refusal)
            {
                client.joining = null;
                client.Settle();
                if (isTransfer) client.Report(refusal);
                else Joined.TrySetException(refusal);
                FailFlushes();
            }

            public void OnSeat(Seat seat)
            {
                if (!seat.IsExternal)
                {
                    Seat = seat;
                    client.seated?.Session.Leave();
                    return;
                }
                client.joining = null;
                client.Settle();
                Joined.TrySetResult(seat);
                FailFlushes();
            }

            public void OnLink(bool isUp)
            {
                IsResuming = !isUp;
                client.Settle();
            }

            public void OnFrame(Frame frame) => client.Deliver(frame);

            public void OnLeft(int session) => client.Emit(client.Left, session);

            public void OnNotice(Notice notice)
            {
                if (notice.Type != "closed" || !IsOwnDoing(notice.Fields.Text("reason"))) client.Emit(client.Noticed, notice);
            }

            // The server ends a player's old session before it welcomes the new one.
            bool IsOwnDoing(string reason) => reason == "replaced" && client.joining != null;

            public void OnTransfer(Session next)
            {
                if (client.joining != null || Session.IsLeaving) next.Abandon();
                else client.joining = new Stay(client, next) { isTransfer = true };
            }

            public void OnEnd(Ending ending)
            {
                client.seated = null;
                if (IsOwnDoing(ending.Reason))
                {
                    ending.Reason = "left";
                    ending.Message = "";
                }
                client.Settle();
                client.Emit(client.Closed, ending);
                Ended.TrySetResult(true);
                FailFlushes();
            }
        }
    }
}
