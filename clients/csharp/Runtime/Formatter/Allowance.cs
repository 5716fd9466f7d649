namespace Realmgate
{
    /// <summary>What a stream may still grow to. Null runs and shared references let a few bytes stand for a great many values.</summary>
    sealed class Allowance
    {
        const int MaxDepth = 64;
        readonly long maxSize;
        long spent;

        public Allowance(int bodyBytes)
        {
            maxSize = 16384 + 32L * bodyBytes;
        }

        public void Spend(int size, int depth)
        {
            if (depth > MaxDepth) throw new PacketException("", "nests more than " + MaxDepth + " deep, or refers to itself");
            if ((spent += size) > maxSize) throw new PacketException("", "stands for more than " + maxSize + " values and characters");
        }
    }
}
