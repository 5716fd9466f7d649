using System;
using System.Collections.Generic;
using System.Threading;

namespace Realmgate
{
    /// <summary>Opens the connections of one session: asks the lobby, waits in the queue, and tries again with jitter.</summary>
    sealed class SeatRequester
    {
        /// <summary>A first join waits this many timeouts for its answer, since the server's checks may be slow.</summary>
        const int TimeoutsPerJoin = 5;
        /// <summary>How long the gateway holds a request about a place in the queue.</summary>
        const int LongPollMs = 2000;
        const int ReturnTicketMs = 2000;

        public readonly bool IsResumable;
        public SeatAddress Address;
        readonly ClientSettings settings;
        readonly bool isTransfer;
        /// <summary>The first request, if it is for a match. It is made again when the matchmaker has lost the place.</summary>
        readonly string matchRequest;
        bool hasLostPlace;
        string request;
        /// <summary>Names the ticket or the place in a queue that the gateway has given.</summary>
        string claim;

        public SeatRequester(ClientSettings settings, JoinRequest request)
        {
            this.settings = settings;
            this.request = request.ToJson(settings);
            if (request.Match != null && (request.Channel ?? request.Host ?? request.HostName) == null) matchRequest = this.request;
            IsResumable = request.Resumable;
        }

        /// <summary>Follows a transfer.</summary>
        public SeatRequester(ClientSettings settings, SeatAddress address, bool isResumable)
        {
            this.settings = settings;
            Address = address;
            IsResumable = isResumable;
            isTransfer = true;
            claim = ClaimOf(address.Channel, address.Ticket);
        }

        /// <summary>Gives the first connection, or null for an external channel.</summary>
        public ClientConnection Join(Inbox inbox, CancellationToken stop)
        {
            try
            {
                return RequestUntilAnswered(inbox, stop);
            }
            catch (Exception error) when (claim != null && (error is RefusedException || error is OperationCanceledException))
            {
                // Otherwise the ticket would keep its place in the queue, and then a seat, until it expired.
                Background.Start("leave", ReturnTicket);
                throw;
            }
        }

        ClientConnection RequestUntilAnswered(Inbox inbox, CancellationToken stop)
        {
            while (true)
            {
                try
                {
                    return Request(inbox, stop);
                }
                catch (RefusedException cause) when (cause.Reason == RefusalReason.Ticket && matchRequest != null && claim != null && settings.RetryMs > 0)
                {
                    // The matchmaker has started again, or the seat has expired.
                    request = matchRequest;
                    claim = null;
                    Address = null;
                    hasLostPlace = true;
                    WaitToRetry(Backoff.Delay(1), cause, inbox, stop);
                }
            }
        }

        ClientConnection Request(Inbox inbox, CancellationToken stop)
        {
            int timeoutMs = settings.TimeoutMs * TimeoutsPerJoin;
            while (Address == null)
            {
                Dictionary<string, object> answer = WithRetries(() => Http.Ask(settings, "lobby/tickets", request, timeoutMs + LongPollMs, stop), hasLostPlace && claim == null, inbox, stop);
                if (answer.Int("status") == 2) Queue(answer, inbox);
                else if (answer.Int("status") == 1) Address = new SeatAddress(answer, settings.Url);
                else throw new RefusedException("unavailable", settings.Url + " does not answer as a Realmgate does.");
            }
            if (Address.Ticket == null) return null;
            claim = ClaimOf(Address.Channel, Address.Ticket);
            int attempts = 0;
            return WithRetries(() =>
            {
                try
                {
                    attempts++;
                    return ClientConnection.Open(settings, Address, null, timeoutMs, stop);
                }
                catch (RefusedException refusal) when (refusal.Reason == RefusalReason.Ticket && attempts > 1 && IsResumable)
                {
                    // An earlier attempt may have used the ticket and lost the answer. Then the session is waiting.
                    return ClientConnection.Open(settings, Address, 0, settings.TimeoutMs, stop);
                }
            }, isTransfer, inbox, stop);
        }

        public ClientConnection Resume(long received, Inbox inbox, CancellationToken stop) =>
            WithRetries(() => ClientConnection.Open(settings, Address, received, settings.TimeoutMs, stop), true, inbox, stop);

        void Queue(Dictionary<string, object> answer, Inbox inbox)
        {
            var place = new QueuePlace { Channel = answer.Text("channel"), Position = answer.Int("position"), Size = answer.Int("size"), Wait = answer.Number("wait") };
            request = claim = ClaimOf(place.Channel, answer.Text("ticket"));
            inbox.Post(listener => listener.OnQueue(place));
        }

        static string ClaimOf(string channel, string ticket) =>
            JsonWriter.Write(new Dictionary<string, object> { ["channel"] = channel, ["ticket"] = ticket });

        /// <summary>Hands back the ticket, the place in a queue or the held seat.</summary>
        public void ReturnTicket()
        {
            try
            {
                Http.Ask(settings, "lobby/leave", claim, ReturnTicketMs, CancellationToken.None);
            }
            catch (RefusedException)
            {
                // It expires by itself.
            }
        }

        /// <summary>A held seat and a wait for a match outlast an outage, so then <c>unavailable</c> is retried too.</summary>
        T WithRetries<T>(Func<T> attempt, bool outlastsOutage, Inbox inbox, CancellationToken stop)
        {
            double failingSince = 0;
            for (int failures = 1; ; failures++)
            {
                try
                {
                    stop.ThrowIfCancellationRequested();
                    return attempt();
                }
                catch (RefusedException cause) when (cause.IsUnanswered || cause.Reason == RefusalReason.Limit || outlastsOutage && cause.Reason == RefusalReason.Unavailable)
                {
                    int delay = Backoff.Delay(failures);
                    if (failures == 1) failingSince = Background.Now;
                    if (Background.Now + delay - failingSince >= settings.RetryMs) throw;
                    WaitToRetry(delay, cause, inbox, stop);
                }
            }
        }

        static void WaitToRetry(int delay, RefusedException cause, Inbox inbox, CancellationToken stop)
        {
            var retry = new Retry { Delay = TimeSpan.FromMilliseconds(delay), Cause = cause };
            inbox.Post(listener => listener.OnRetry(retry));
            Background.Sleep(delay, stop);
        }
    }
}
