using System;
using System.Collections.Generic;
using System.Globalization;

namespace Realmgate
{
    public enum RefusalReason
    {
        /// <summary>A plugin's own, which <see cref="RefusedException.ReasonText"/> gives.</summary>
        Other,
        Version,
        Full,
        Auth,
        Rule,
        Limit,
        Request,
        Ticket,
        Unavailable,
        Banned,
    }

    /// <summary>The server said no, or could not be reached. The message is fit to show to a player.</summary>
    public sealed class RefusedException : RealmgateException
    {
        static readonly string[] Reasons = { null, "version", "full", "auth", "rule", "limit", "request", "ticket", "unavailable", "banned" };

        internal RefusedException(string reason, string message, Exception cause = null)
            : base(reason == "unavailable" || reason == "limit" ? reason : "forbidden", message, cause)
        {
            ReasonText = reason;
        }

        public RefusalReason Reason => (RefusalReason)Math.Max(0, Array.IndexOf(Reasons, ReasonText));
        /// <summary>The reason as the server gave it.</summary>
        public string ReasonText { get; }
        /// <summary>With <c>Version</c>: the versions that the channel takes.</summary>
        public string[] Accepted { get; private set; } = new string[0];
        /// <summary>With <c>Version</c>: where to get one of them, or null.</summary>
        public string UpdateUrl { get; private set; }
        /// <summary>With <c>Banned</c>: when the ban ends, or null if it is for good.</summary>
        public DateTimeOffset? Until { get; private set; }
        /// <summary>For a request about an account: what the player can mend, such as <c>name_taken</c>, or null.</summary>
        public string Problem { get; private set; }

        /// <summary>No answer came, so asking again may help.</summary>
        internal bool IsUnanswered { get; private set; }

        /// <summary>For a resume: the <c>closed</c> notice that the client missed, or null.</summary>
        internal Notice Closed { get; set; }

        internal static RefusedException Of(int status, Dictionary<string, object> answer)
        {
            string fallback = status == 401 ? "auth" : status == 429 ? "limit" : status >= 500 ? "unavailable" : "request";
            var refusal = new RefusedException(answer.Text("reason") ?? fallback, answer.Text("message") ?? "The gateway answered " + status + ".");
            if (answer.Get("accepted") is List<object> accepted) refusal.Accepted = accepted.ConvertAll(one => one as string).ToArray();
            refusal.UpdateUrl = answer.Text("update_url");
            refusal.Problem = answer.Text("problem");
            if (DateTimeOffset.TryParse(answer.Text("until"), CultureInfo.InvariantCulture, DateTimeStyles.None, out DateTimeOffset until)) refusal.Until = until;
            return refusal;
        }

        internal static RefusedException Unreachable(string place, Exception cause) =>
            new RefusedException("unavailable", "Cannot reach " + place + ": " + cause.GetBaseException().Message, cause) { IsUnanswered = true };
    }
}
