using System;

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

        /// <summary>Adds the map and the key that hold the field to its path, on the way out.</summary>
        public void WithinEntry(string map, object key) => Within(map + "[" + KeyText(key) + "]");

        public static PacketException RepeatedKey(string map, object key) =>
            new PacketException(map, "has the key " + KeyText(key) + " twice");

        internal static PacketException TooManyEntries(string field, int count, int maxEntries) =>
            new PacketException(field, "has " + count + " entries, but its maxEntries is " + maxEntries);

        internal static PacketException BadIndex(string field, long index, int count) =>
            new PacketException(field, "must have an index from 0 to " + (count - 1) + ", not " + index);

        /// <summary>A key may come from another player, so it is shortened and kept on one line.</summary>
        static string KeyText(object key)
        {
            if (!(key is string || key is char)) return key.ToString();
            string text = key.ToString();
            char[] shown = (text.Length > 30 ? text.Substring(0, 30) + "\u2026" : text).ToCharArray();
            return "\"" + new string(Array.ConvertAll(shown, one => char.IsControl(one) ? '?' : one)) + "\"";
        }

        internal static string Bytes(long count) => count == 1 ? "1 byte" : count + " bytes";
    }
}
