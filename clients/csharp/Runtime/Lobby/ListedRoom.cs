using System;
using System.Collections.Generic;
using System.Text;

namespace Realmgate
{
    /// <summary>A room that anyone may enter. Join it by its <see cref="Id"/>.</summary>
    public sealed class ListedRoom
    {
        public string Id { get; private set; }
        public string Kind { get; private set; }
        public int Connections { get; private set; }
        public int MaxConnections { get; private set; }
        /// <summary>What the game says of the room, such as its map: text, doubles and booleans.</summary>
        public Dictionary<string, object> Fields { get; private set; }

        internal static string PathOf(string kind, Dictionary<string, object> fields)
        {
            var path = new StringBuilder("lobby/rooms/").Append(Uri.EscapeDataString(kind));
            int count = 0;
            foreach (KeyValuePair<string, object> field in fields ?? new Dictionary<string, object>())
            {
                string value = field.Value as string ?? JsonWriter.Write(field.Value);
                path.Append(count++ > 0 ? '&' : '?').Append(Uri.EscapeDataString(field.Key)).Append('=').Append(Uri.EscapeDataString(value));
            }
            return path.ToString();
        }

        internal static List<ListedRoom> AllIn(Dictionary<string, object> answer) =>
            (answer.Get("rooms") as List<object> ?? new List<object>()).ConvertAll(RoomOf);

        static ListedRoom RoomOf(object row)
        {
            var room = row as Dictionary<string, object> ?? new Dictionary<string, object>();
            return new ListedRoom
            {
                Id = room.Text("id"),
                Kind = room.Text("kind"),
                Connections = room.Int("connections"),
                MaxConnections = room.Int("max_connections"),
                Fields = room.Get("fields") as Dictionary<string, object> ?? new Dictionary<string, object>(),
            };
        }
    }
}
