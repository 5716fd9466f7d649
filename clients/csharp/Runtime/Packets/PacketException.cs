namespace Realmgate
{
    /// <summary>A value that does not fit its field, or a frame that does not fit its packet.</summary>
    public sealed class PacketException : RealmgateException
    {
        public PacketException(string field, string problem) : base("packet", problem)
        {
            Field = field;
        }

        /// <summary>Where it went wrong, by the declared names: <c>Move.path[1]</c>.</summary>
        public string Field { get; private set; }

        public override string Message => Field + " " + base.Message + ".";

        /// <summary>Adds what holds the field to its path, on the way out.</summary>
        public void Within(string outer, int index = -1)
        {
            Field = index < 0 ? outer + Field : outer + "[" + index + "]" + Field;
        }

        internal static string Bytes(long count) => count == 1 ? "1 byte" : count + " bytes";
    }
}
