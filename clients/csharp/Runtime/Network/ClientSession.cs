using System;
using System.Threading;

namespace Realmgate
{
    /// <summary>
    /// The client's side of a session: an unbroken stream each way, which is resumed when its connection drops. It runs on
    /// a thread of its own, so it keeps its place, resumes and follows a transfer while the game is busy loading a scene.
    /// </summary>
    sealed class ClientSession
    {
        public readonly Inbox Inbox;
        public readonly SendBuffer SendBuffer;
        public readonly CallClock CallClock = new CallClock();
        /// <summary>The game has asked to leave.</summary>
        public volatile bool IsLeaving;
        /// <summary>A session may lock its successor while it holds this, and never the other way round.</summary>
        readonly object sync = new object();
        readonly ClientSettings settings;
        readonly SeatRequester requester;
        /// <summary>Null unless the session is resumable and on DarkRift.</summary>
        readonly Receipts receipts;
        readonly CancellationTokenSource lifetime = new CancellationTokenSource();
        ClientConnection connection;
        /// <summary>The session that a transfer leads to. It starts once this one has ended.</summary>
        ClientSession successor;
        /// <summary>A join that the player has begun. A transfer waits until that is refused.</summary>
        ClientSession ownJoin;
        /// <summary>In such a join: the session that waits for its outcome.</summary>
        volatile ClientSession waiting;
        /// <summary>Why the client is ending the session, once it is: <c>left</c> or <c>transferred</c>.</summary>
        string ownReason;
        Timer goodbyeTimer;
        bool hasStarted, isSeated, followsTransfer, hasEnded;

        public ClientSession(ClientSettings settings, SeatRequester requester)
        {
            this.settings = settings;
            this.requester = requester;
            SendBuffer = new SendBuffer(settings);
            if (requester.IsResumable && settings.Protocol.Framing == Framing.DarkRift) receipts = new Receipts(SendBuffer);
            Inbox = new Inbox(settings.Protocol.Framing, settings.InboxBytes, bytes => receipts?.OnTaken(bytes));
        }

        public ClientSession Successor { get { lock (sync) return successor; } }

        /// <summary>It has had a connection, so what the game sent may have arrived.</summary>
        public bool WasSeated { get { lock (sync) return isSeated; } }

        public void Start()
        {
            lock (sync)
            {
                if (hasStarted || hasEnded) return;
                hasStarted = true;
            }
            Background.Start("session", Run);
        }

        /// <summary>Returns the session that took the frame: after a transfer that the game has yet to hear of, a successor.</summary>
        public ClientSession Send(byte[] frame, int size)
        {
            lock (sync)
            {
                if (followsTransfer) return successor.Send(frame, size);
                SendBuffer.Send(frame, size);
                return this;
            }
        }

        /// <summary>Pings behind what was sent last, and returns the session that will report the echo.</summary>
        public ClientSession Flush()
        {
            lock (sync)
            {
                if (followsTransfer) return successor.Flush();
                SendBuffer.Ping(() => Inbox.Post(listener => listener.OnFlushed()));
                return this;
            }
        }

        /// <summary>Holds a transfer back while this join is under way. With null, it is followed.</summary>
        public void WaitFor(ClientSession join)
        {
            lock (sync)
            {
                ownJoin = join;
                successor?.WaitFor(join);
                if (join != null) join.waiting = this;
                FollowTransfer();
            }
        }

        /// <summary>Ends once the server has all that was sent, or after the timeout.</summary>
        public void Leave()
        {
            lock (sync)
            {
                IsLeaving = true;
                SayGoodbye("left");
                if (isSeated) return;
            }
            End("left", "");
        }

        /// <summary>Leaves, and reports nothing more to the game.</summary>
        public void Abandon()
        {
            Inbox.Close(null);
            Leave();
        }

        /// <summary>Waits so long for a session that is leaving, and then ends it.</summary>
        public void Finish(int milliseconds)
        {
            // Closing can block on some runtimes, and this is the game's thread.
            if (!lifetime.Token.WaitHandle.WaitOne(milliseconds)) Background.Start("close", () => End("left", ""));
            Successor?.Finish(milliseconds);
        }

        /// <summary>Ends the session, since the server has sent what makes no sense.</summary>
        public void EndForJunk(Exception junk) => End("protocol", Explain(junk));

        public static string Explain(Exception junk) => "The server sent what this client cannot read. " + junk.Message;

        /// <summary>In a transfer the session then waits for <c>closed</c>, which follows the answers to what was sent.</summary>
        void SayGoodbye(string reason)
        {
            if (ownReason != null) return;
            ownReason = reason;
            if (!isSeated || hasEnded) return;
            goodbyeTimer = new Timer(state => End(reason, ""), null, settings.TimeoutMs, Timeout.Infinite);
            if (reason == "left") SendBuffer.Finish(() => End(reason, ""));
            else if (settings.Protocol.Goodbye != null) SendBuffer.Finish(null);
        }

        /// <summary>Takes the transfer as far as it can go for now. The caller holds the lock.</summary>
        void FollowTransfer()
        {
            if (successor == null || ownJoin != null || IsLeaving) return;
            followsTransfer = true;
            SayGoodbye("transferred");
            if (hasEnded) successor.Start();
        }

        void OnOwnJoinFailed(ClientSession join)
        {
            lock (sync)
                if (ownJoin == join) WaitFor(null);
        }

        void Run()
        {
            try
            {
                ClientConnection first = requester.Join(Inbox, lifetime.Token);
                SeatAddress to = requester.Address;
                var seat = new Seat { Session = first?.Session ?? 0, Channel = to.Channel, Code = to.Code, IsExternal = first == null, Ip = to.Ip, Port = to.Port };
                // The writer starts before the game hears of its seat, since Mono can crash if a thread starts as the game quits.
                if (first != null && !Attach(first)) return;
                Inbox.Post(listener => listener.OnSeat(seat));
                if (first != null) ReadAndResume(first);
                else waiting?.OnOwnJoinFailed(this);
            }
            catch (RefusedException refusal) when (!isSeated)
            {
                Inbox.Close(listener => listener.OnRefused(refusal));
                waiting?.OnOwnJoinFailed(this);
            }
            catch (RefusedException refusal) when (refusal.Closed != null)
            {
                OnNotice(refusal.Closed, 0);
            }
            catch (RefusedException refusal) when (refusal.Reason == RefusalReason.Banned)
            {
                End("banned", refusal.Message);
            }
            catch (RefusedException refusal)
            {
                End("dropped", "The connection was lost. " + (refusal.Reason == RefusalReason.Ticket ? "The server no longer holds the session." : refusal.Message));
            }
            catch (Exception junk) when (junk is PacketException || junk is FormatException)
            {
                EndForJunk(junk);
            }
            finally
            {
                End("dropped", "The connection was lost.");
            }
        }

        void ReadAndResume(ClientConnection current)
        {
            var cutter = new FrameCutter(settings.Protocol, Inbox, OnOwnFrame, () => receipts?.OnFirstEntities());
            bool hasPings = settings.Protocol.Ping != null;
            // A session that cannot resume has no second chance, so it also waits for as long as a resume would take.
            int timeoutMs = requester.IsResumable ? settings.TimeoutMs : hasPings ? settings.TimeoutMs + settings.RetryMs : 0;
            do
            {
                current.SetReadTimeout(timeoutMs);
                double heardAt;
                do
                {
                    CallClock.Stop();
                    Inbox.WaitForRoom();
                    CallClock.Start();
                    heardAt = Background.Now;
                }
                while (cutter.ReadFrom(current) && !lifetime.IsCancellationRequested);
                CallClock.Stop();
                SendBuffer.Detach();
                // With no goodbye, the server takes the close for a drop, and would hold the seat.
                if (requester.IsResumable && SendBuffer.HasEndedWriting && !hasPings) requester.ReturnTicket();
                if (!requester.IsResumable || SendBuffer.HasEndedWriting || lifetime.IsCancellationRequested) return;
                bool mayBeIdle = !hasPings && Background.Now - heardAt >= timeoutMs * 0.9;
                current = (mayBeIdle ? Probe(cutter.Received) : null) ?? Resume(current, cutter.Received);
            }
            while (Attach(current));
        }

        /// <summary>Without pings, only a new connection tells a quiet channel from a dead one. The game need not hear of it.</summary>
        ClientConnection Probe(long received)
        {
            try
            {
                return ClientConnection.Open(settings, requester.Address, received, settings.TimeoutMs, lifetime.Token);
            }
            catch (RefusedException refusal) when (refusal.Reason != RefusalReason.Ticket)
            {
                return null;
            }
        }

        ClientConnection Resume(ClientConnection lost, long received)
        {
            lost.Close();
            Inbox.Post(listener => listener.OnConnection(false));
            Background.Sleep(Backoff.Delay(0), lifetime.Token);
            ClientConnection next = requester.Resume(received, Inbox, lifetime.Token);
            Inbox.Post(listener => listener.OnConnection(true));
            return next;
        }

        bool Attach(ClientConnection next)
        {
            ClientConnection earlier;
            bool isAttached;
            lock (sync)
            {
                earlier = connection;
                connection = next;
                isSeated = true;
                waiting = null;
                isAttached = !hasEnded && SendBuffer.Attach(next);
            }
            earlier?.Close();
            if (isAttached) return true;
            next.Close();
            End("dropped", "The connection was lost. Too much was missed to resume.");
            return false;
        }

        void OnOwnFrame(Frame frame)
        {
            Notice notice = settings.Protocol.NoticeIn(frame);
            if (notice != null) OnNotice(notice, frame.Length);
            else if (frame.Subject == ClientProtocol.PingSubject) SendBuffer.Echoed();
            else if (frame.Subject == ClientProtocol.LeftSubject) OnLeft(frame.Sender);
        }

        void OnLeft(int session) => Inbox.Post(listener => listener.OnLeft(session));

        void OnNotice(Notice notice, int size)
        {
            Inbox.Post(listener => listener.OnNotice(notice), size);
            if (notice.Type == "closed") End(notice.Fields.Text("reason"), notice.Message);
            if (notice.Type == "transfer") OnTransfer(new SeatAddress(notice.Fields, settings.Url));
        }

        void OnTransfer(SeatAddress to)
        {
            var next = new SeatRequester(settings, to, requester.IsResumable);
            lock (sync)
            {
                if (successor != null) return;
                if (IsLeaving || !Inbox.Post(listener => listener.OnTransfer()))
                {
                    Background.Start("leave", next.ReturnTicket);
                    return;
                }
                successor = new ClientSession(settings, next) { ownJoin = ownJoin };
                FollowTransfer();
            }
        }

        void End(string reason, string message)
        {
            ClientConnection last;
            Ending ending;
            lock (sync)
            {
                if (hasEnded) return;
                hasEnded = true;
                last = connection;
                goodbyeTimer?.Dispose();
                ending = ownReason == null || ownReason == reason ? new Ending { Reason = reason, Message = message } : new Ending { Reason = ownReason, Message = "" };
                if (!hasStarted) Background.Start("leave", requester.ReturnTicket);
                FollowTransfer();
            }
            SendBuffer.Detach();
            // Counted when the game hears of the end, since the game may send until then.
            Inbox.Close(listener =>
            {
                ending.Unconfirmed = SendBuffer.Unconfirmed;
                listener.OnEnd(ending);
            });
            lifetime.Cancel();
            // On this thread, since the game may be quitting.
            last?.Close();
        }
    }
}
