namespace Realmgate
{
    /// <summary>Who a DarkRift frame goes to. Any but the server needs a channel with <c>relay: true</c>.</summary>
    public struct Recipient
    {
        public static readonly Recipient Server = default(Recipient);
        public static readonly Recipient All = new Recipient(0, 0);
        public static readonly Recipient Others = new Recipient(2, 0);

        // Kept with its lowest bit flipped, so that the default is the server's 1.
        readonly int flipped;
        internal readonly int Destination;

        Recipient(int distribution, int destination)
        {
            flipped = distribution ^ 1;
            Destination = destination;
        }

        internal int Distribution => flipped ^ 1;
        internal bool IsServer => flipped == 0;

        /// <summary>The one session with this id.</summary>
        public static Recipient Session(int id)
        {
            if (id >= 0 && id <= ushort.MaxValue) return new Recipient(3, id);
            throw new RealmgateException("invalid", "A session id is from 0 to 65535, not " + id + ".");
        }
    }
}
