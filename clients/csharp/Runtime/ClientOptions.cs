namespace Realmgate
{
    /// <summary>The settings of a <see cref="RealmgateClient"/>, which reads them once.</summary>
    public sealed class ClientOptions
    {
        /// <summary>The game's version, sent with every join.</summary>
        public string Version;

        /// <summary>Who the player is, sent with every join: a guest's or an account's token, or one from a login service.</summary>
        public string Token;

        /// <summary>The <c>protocol</c> of the channels.</summary>
        public Framing Framing = Framing.DarkRift;

        /// <summary>The <c>notice_header</c> of Feather channels, in hex. Without it there are no notices.</summary>
        public string NoticeHeader;

        /// <summary>SHA-256 fingerprints, in hex, of the only certificates to trust. Left out, the system decides.</summary>
        public string[] PinnedCertificates;

        /// <summary>A connection that stays silent for this long is taken for dead.</summary>
        public double TimeoutSeconds = 10;

        /// <summary>How long to keep trying to join or resume.</summary>
        public double RetrySeconds = 30;

        /// <summary>How much may be sent that the server has not confirmed, before <c>Send</c> throws.</summary>
        public int BufferBytes = 512 * 1024;

        /// <summary>How much may wait for <c>Poll</c> before the client stops reading.</summary>
        public int InboxBytes = 4 * 1024 * 1024;
    }
}
