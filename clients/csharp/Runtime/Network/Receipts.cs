namespace Realmgate
{
    /// <summary>
    /// Tells a DarkRift server how much of a resumable session the game has taken. Bytes count once <c>Poll</c> has reached
    /// them, so the server holds entity frames back from a game that does not poll, and then sends it the present.
    /// </summary>
    sealed class Receipts
    {
        const int EveryBytes = 12 * 1024;
        /// <summary>So that a fast stream causes few of them.</summary>
        const int ShortestGapMs = 100;

        readonly object sync = new object();
        readonly SendBuffer sendBuffer;
        readonly byte[] frame = ClientProtocol.CountFrame(ClientProtocol.ReceiptSubject);
        long taken, receipted;
        double sentAt = double.NegativeInfinity;

        public Receipts(SendBuffer sendBuffer)
        {
            this.sendBuffer = sendBuffer;
        }

        /// <summary>From the first receipt on, the server knows when this client is behind. So that one does not wait for the game.</summary>
        public void OnFirstEntities()
        {
            lock (sync) Send();
        }

        /// <summary>The game has taken so many of the session's bytes.</summary>
        public void OnTaken(long bytes)
        {
            lock (sync)
            {
                taken = bytes;
                if (taken - receipted >= EveryBytes && Background.Now - sentAt >= ShortestGapMs) Send();
            }
        }

        void Send()
        {
            receipted = taken;
            sentAt = Background.Now;
            ClientProtocol.SetCount(frame, taken);
            sendBuffer.SendOwn(frame, frame.Length);
        }
    }
}
