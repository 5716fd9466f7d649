using System;

namespace Realmgate
{
    /// <summary>A checked copy of the options, which every thread may read.</summary>
    sealed class ClientSettings
    {
        public readonly Uri Url;
        public readonly string Version;
        /// <summary>A login replaces it.</summary>
        public volatile string Token;
        public readonly ClientProtocol Protocol;
        public readonly Trust Trust;
        public readonly int TimeoutMs, RetryMs, BufferBytes, InboxBytes;

        public ClientSettings(string url, ClientOptions options)
        {
            bool isWeb = Uri.TryCreate(url?.Trim().TrimEnd('/') + "/", UriKind.Absolute, out Url) && (Url.Scheme == "http" || Url.Scheme == "https");
            Require(isWeb, "Expected the gateway's address, such as http://127.0.0.1:44500, but got \"" + url + "\".");
            Require(options.TimeoutSeconds > 0 && options.TimeoutSeconds <= 86400, "TimeoutSeconds is above 0 and at most 86400.");
            Require(options.RetrySeconds >= 0, "RetrySeconds is 0 or more.");
            Require(options.BufferBytes > 0 && options.InboxBytes > 0, "BufferBytes and InboxBytes are above 0.");
            Require(options.NoticeHeader == null || options.Framing == Framing.Feather, "NoticeHeader needs Framing.Feather.");
            Version = options.Version;
            Token = options.Token;
            Protocol = new ClientProtocol(options.Framing, options.NoticeHeader);
            Trust = new Trust(options.PinnedCertificates);
            TimeoutMs = (int)Math.Ceiling(options.TimeoutSeconds * 1000);
            RetryMs = (int)Math.Min(options.RetrySeconds * 1000, int.MaxValue - TimeoutMs);
            BufferBytes = options.BufferBytes;
            InboxBytes = options.InboxBytes;
        }

        static void Require(bool isMet, string message)
        {
            if (!isMet) throw new RealmgateException("invalid", message);
        }
    }
}
