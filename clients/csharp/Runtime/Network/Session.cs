using System;
using System.Threading;

namespace Realmgate
{
    /// <summary>
    /// One stay in a channel: an unbroken stream each way, over a series of links. It lives on a thread of its own, so
    /// it keeps its place, resumes and follows a transfer while the game is busy loading a scene.
    /// </summary>
    sealed class Session
    {
        public readonly Inbox Inbox;
        public readonly Outbox Outbox;
        public volatile bool FollowsTransfers = true;
        public volatile bool IsLeaving;
        readonly object gate = new object();
        readonly Settings settings;
        readonly Dialler dialler;
        readonly CancellationTokenSource life = new CancellationTokenSource();
        Link link;
        Session successor;
        Timer leaving;
        bool isSeated, hasEnded;

        public Session(Settings settings, Dialler dialler)
        {
            this.settings = settings;
            this.dialler = dialler;
            Inbox = new Inbox(settings.Protocol.Framing, settings.InboxBytes);
            Outbox = new Outbox(settings);
        }

        public void Start() => Background.Start("session", Run);

        /// <summary>Ends once the server has all that was sent, or after the timeout.</summary>
        public void Leave()
        {
            lock (gate)
            {
                if (IsLeaving) return;
                IsLeaving = true;
                if (isSeated && !hasEnded)
                {
                    leaving = new Timer(state => End("left", ""), null, settings.TimeoutMs, Timeout.Infinite);
                    Outbox.Finish(() => End("left", ""));
                    return;
                }
            }
            End("left", "");
        }

        /// <summary>Leaves, with nobody to tell.</summary>
        public void Abandon()
        {
            Inbox.Close(null);
            Leave();
            Successor()?.Abandon();
        }

        /// <summary>Waits so long for a session that is leaving, and then ends it.</summary>
        public void Finish(int milliseconds)
        {
            // Closing can block on some runtimes, and this is the game's thread.
            if (!life.Token.WaitHandle.WaitOne(milliseconds)) Background.Start("close", () => End("left", ""));
            Successor()?.Finish(milliseconds);
        }

        Session Successor()
        {
            lock (gate) return successor;
        }

        void Run()
        {
            try
            {
                Link first = dialler.Join(Inbox, life.Token);
                Directions to = dialler.Directions;
                var seat = new Seat { Session = first?.Session ?? 0, Channel = to.Channel, IsExternal = first == null, Ip = to.Ip, Port = to.Port };
                // The writer starts before the game hears of its seat, since Mono can crash if a thread starts as the game quits.
                if (first != null && !Attach(first)) return;
                Inbox.Post(listener => listener.OnSeat(seat));
                if (first != null) Play(first);
            }
            catch (RefusedException refusal) when (!isSeated)
            {
                Inbox.Close(listener => listener.OnRefused(refusal));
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
                End("protocol", "The server sent what this client cannot read. " + junk.Message);
            }
            finally
            {
                End("dropped", "The connection was lost.");
            }
        }

        void Play(Link current)
        {
            var cutter = new Cutter(settings.Protocol, Inbox, OnOwnFrame);
            bool hasPings = settings.Protocol.Ping != null;
            // A session that cannot resume has only this link, so it also waits as long as another would try.
            int patience = dialler.IsResumable ? settings.TimeoutMs : hasPings ? settings.TimeoutMs + settings.RetryMs : 0;
            do
            {
                current.SetPatience(patience);
                double heardAt;
                do
                {
                    Inbox.WaitForRoom();
                    heardAt = Background.Now;
                }
                while (cutter.ReadFrom(current) && !life.IsCancellationRequested);
                Outbox.Detach();
                // With no goodbye, the server takes the close for a drop, and would hold the seat.
                if (dialler.IsResumable && Outbox.HasHungUp && !hasPings) dialler.GiveUp();
                if (!dialler.IsResumable || Outbox.HasHungUp || life.IsCancellationRequested) return;
                bool mayBeIdle = !hasPings && Background.Now - heardAt >= patience * 0.9;
                current = (mayBeIdle ? Probe(cutter.Received) : null) ?? Resume(current, cutter.Received);
            }
            while (Attach(current));
        }

        /// <summary>Without pings, only a new link tells a quiet channel from a dead one. The game need not hear of it.</summary>
        Link Probe(long received)
        {
            try
            {
                return Link.Open(settings, dialler.Directions, received, settings.TimeoutMs, life.Token);
            }
            catch (RefusedException refusal) when (refusal.Reason != RefusalReason.Ticket)
            {
                return null;
            }
        }

        Link Resume(Link lost, long received)
        {
            lost.Close();
            Inbox.Post(listener => listener.OnLink(false));
            Background.Sleep(Backoff.Delay(0), life.Token);
            Link next = dialler.Resume(received, Inbox, life.Token);
            Inbox.Post(listener => listener.OnLink(true));
            return next;
        }

        bool Attach(Link next)
        {
            Link earlier;
            bool isAttached;
            lock (gate)
            {
                earlier = link;
                link = next;
                isSeated = true;
                isAttached = !hasEnded && Outbox.Attach(next);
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
            else if (frame.Subject == Protocol.PingSubject) Outbox.Echoed();
            else if (frame.Subject == Protocol.LeftSubject) OnLeft(frame.Sender);
        }

        void OnLeft(int session) => Inbox.Post(listener => listener.OnLeft(session));

        void OnNotice(Notice notice, int size)
        {
            Inbox.Post(listener => listener.OnNotice(notice), size);
            if (notice.Type == "closed") End(notice.Fields.Text("reason"), notice.Message);
            if (notice.Type != "transfer") return;
            lock (gate)
            {
                if (!FollowsTransfers || IsLeaving || successor != null) return;
                var next = new Session(settings, new Dialler(settings, new Directions(notice.Fields, settings.Url), dialler.IsResumable));
                if (Inbox.Post(listener => listener.OnTransfer(next))) (successor = next).Start();
            }
        }

        void End(string reason, string message)
        {
            Link last;
            lock (gate)
            {
                if (hasEnded) return;
                hasEnded = true;
                last = link;
                leaving?.Dispose();
            }
            var ending = IsLeaving ? new Ending { Reason = "left", Message = "" } : new Ending { Reason = reason, Message = message };
            Outbox.Detach();
            // Counted when it is told, since the game may send until then.
            Inbox.Close(listener =>
            {
                ending.Unconfirmed = Outbox.Unconfirmed;
                listener.OnEnd(ending);
            });
            life.Cancel();
            // On this thread, since the game may be quitting.
            last?.Close();
        }
    }
}
