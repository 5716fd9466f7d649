using System;
using System.Collections.Generic;
using System.Threading;

namespace Realmgate
{
    /// <summary>Gets one session its links: asks the lobby, waits in the queue, and tries again with jitter.</summary>
    sealed class Dialler
    {
        /// <summary>A first join waits this many timeouts for its answer, since the server's checks may be slow.</summary>
        const int JoinPatience = 5;
        /// <summary>How long the gateway holds a request about a place in the queue.</summary>
        const int HeldMs = 2000;
        const int GiveUpMs = 2000;

        public readonly bool IsResumable;
        public Directions Directions;
        readonly Settings settings;
        string request;
        /// <summary>Names the ticket or the place in a queue that the gateway has given.</summary>
        string claim;

        public Dialler(Settings settings, JoinRequest request)
        {
            this.settings = settings;
            this.request = request.ToJson(settings);
            IsResumable = request.Resumable;
        }

        /// <summary>Follows a transfer.</summary>
        public Dialler(Settings settings, Directions directions, bool isResumable)
        {
            this.settings = settings;
            Directions = directions;
            IsResumable = isResumable;
        }

        /// <summary>Gives the first link, or null for an external channel.</summary>
        public Link Join(Inbox inbox, CancellationToken stop)
        {
            try
            {
                return Seek(inbox, stop);
            }
            catch (Exception error) when (claim != null && (error is RefusedException || error is OperationCanceledException))
            {
                // Left alone, the ticket would keep its place, and then a seat, until its time ran out.
                Background.Start("leave", GiveUp);
                throw;
            }
        }

        Link Seek(Inbox inbox, CancellationToken stop)
        {
            int patience = settings.TimeoutMs * JoinPatience;
            while (Directions == null)
            {
                Dictionary<string, object> answer = Persist(() => Http.Ask(settings, "lobby/tickets", request, patience + HeldMs, stop), false, inbox, stop);
                if (answer.Int("status") == 2) Queue(answer, inbox);
                else if (answer.Int("status") == 1) Directions = new Directions(answer, settings.Url);
                else throw new RefusedException("unavailable", settings.Url + " does not answer as a Realmgate does.");
            }
            if (Directions.Ticket == null) return null;
            claim = ClaimOf(Directions.Channel, Directions.Ticket);
            int attempts = 0;
            return Persist(() =>
            {
                try
                {
                    attempts++;
                    return Link.Open(settings, Directions, null, patience, stop);
                }
                catch (RefusedException refusal) when (refusal.Reason == RefusalReason.Ticket && attempts > 1 && IsResumable)
                {
                    // An earlier attempt may have used the ticket and lost the answer. Then the session is waiting.
                    return Link.Open(settings, Directions, 0, settings.TimeoutMs, stop);
                }
            }, false, inbox, stop);
        }

        public Link Resume(long received, Inbox inbox, CancellationToken stop) =>
            Persist(() => Link.Open(settings, Directions, received, settings.TimeoutMs, stop), true, inbox, stop);

        void Queue(Dictionary<string, object> answer, Inbox inbox)
        {
            var place = new QueuePlace { Channel = answer.Text("channel"), Position = answer.Int("position"), Size = answer.Int("size"), Wait = answer.Number("wait") };
            request = claim = ClaimOf(place.Channel, answer.Text("ticket"));
            inbox.Post(listener => listener.OnQueue(place));
        }

        static string ClaimOf(string channel, string ticket) =>
            JsonWriter.Write(new Dictionary<string, object> { ["channel"] = channel, ["ticket"] = ticket });

        /// <summary>Hands back the ticket, the place in a queue or the held seat.</summary>
        public void GiveUp()
        {
            try
            {
                Http.Ask(settings, "lobby/leave", claim, GiveUpMs, CancellationToken.None);
            }
            catch (RefusedException)
            {
                // It expires by itself.
            }
        }

        T Persist<T>(Func<T> attempt, bool isResume, Inbox inbox, CancellationToken stop)
        {
            double failingSince = 0;
            for (int failures = 1; ; failures++)
            {
                try
                {
                    stop.ThrowIfCancellationRequested();
                    return attempt();
                }
                catch (RefusedException cause) when (cause.IsUnanswered || cause.Reason == RefusalReason.Limit || isResume && cause.Reason == RefusalReason.Unavailable)
                {
                    int delay = Backoff.Delay(failures);
                    if (failures == 1) failingSince = Background.Now;
                    if (Background.Now + delay - failingSince >= settings.RetryMs) throw;
                    var retry = new Retry { Delay = TimeSpan.FromMilliseconds(delay), Cause = cause };
                    inbox.Post(listener => listener.OnRetry(retry));
                    Background.Sleep(delay, stop);
                }
            }
        }
    }
}
