using System;
using System.Collections.Generic;

namespace Realmgate
{
    /// <summary><c>Joining</c> and <c>Queued</c> are without a seat. A client that changes channel stays <c>Seated</c>.</summary>
    public enum ClientState
    {
        Lobby,
        Joining,
        Queued,
        Seated,
        Resuming,
    }

    /// <summary>The client's place in a channel.</summary>
    public sealed class Seat
    {
        /// <summary>Its number in the channel, by which other clients know it.</summary>
        public int Session { get; internal set; }
        public string Channel { get; internal set; }
        /// <summary>Of a private room: what others join it with.</summary>
        public string Code { get; internal set; }
        /// <summary>The channel is someone else's server, and the game connects to its address by its own means.</summary>
        public bool IsExternal { get; internal set; }
        public string Ip { get; internal set; }
        public int Port { get; internal set; }
    }

    /// <summary>A place in a channel's queue.</summary>
    public sealed class QueuePlace
    {
        public string Channel { get; internal set; }
        /// <summary>1 is next.</summary>
        public int Position { get; internal set; }
        public int Size { get; internal set; }
        /// <summary>An estimate in seconds, or null until the queue has moved.</summary>
        public double? Wait { get; internal set; }
    }

    /// <summary>An attempt to join or resume has failed, and another follows.</summary>
    public sealed class Retry
    {
        public TimeSpan Delay { get; internal set; }
        public RefusedException Cause { get; internal set; }
    }

    /// <summary>How a session ended.</summary>
    public sealed class Ending
    {
        /// <summary><c>left</c>, <c>dropped</c>, or the server's reason, such as <c>kicked</c>.</summary>
        public string Reason { get; internal set; }
        public string Message { get; internal set; }
        /// <summary>How many of the last frames that were sent may not have arrived. All before them did.</summary>
        public long Unconfirmed { get; internal set; }
    }

    /// <summary>Two or more players who move and queue together.</summary>
    public sealed class Party
    {
        public string Id { get; internal set; }
        public string Leader { get; internal set; }
        /// <summary>Players' ids, the leader's among them, in the order in which they joined.</summary>
        public IReadOnlyList<string> Members { get; internal set; }
    }

    /// <summary>One of Realmgate's own messages.</summary>
    public sealed class Notice
    {
        internal Notice(Dictionary<string, object> fields)
        {
            Fields = fields;
        }

        /// <summary>All of its JSON: text, doubles, booleans, lists and dictionaries.</summary>
        public Dictionary<string, object> Fields { get; }

        /// <summary>Such as <c>announcement</c>, <c>drain</c>, <c>transfer</c> or <c>red_points</c>.</summary>
        public string Type => Fields.Text("type");
        public string Message => Fields.Text("message");
        /// <summary>With <c>drain</c>: how soon the channel closes. With <c>party_invitation</c>: how long it lasts, or 0 once it has ended.</summary>
        public double Seconds => Fields.Number("seconds") ?? 0;
        /// <summary>With <c>transfer</c>: where the client is going.</summary>
        public string Channel => Fields.Text("channel");
        /// <summary>With <c>party_invitation</c>: the id of the player who invites.</summary>
        public string From => Fields.Text("from");
        /// <summary>With <c>party_invitation</c>: the id of the player who is invited.</summary>
        public string To => Fields.Text("to");

        /// <summary>With <c>party</c>: the player's party, or null if they are in none now.</summary>
        public Party Party => Fields.Get("party") is Dictionary<string, object> party && party.Get("members") is List<object> members
            ? new Party { Id = party.Text("id"), Leader = party.Text("leader"), Members = members.ConvertAll(member => member as string) }
            : null;

        /// <summary>With <c>red_points</c>: the player's badges.</summary>
        public Dictionary<string, int> Points
        {
            get
            {
                var points = new Dictionary<string, int>();
                if (Fields.Get("points") is Dictionary<string, object> all)
                    foreach (string name in all.Keys) points[name] = all.Int(name);
                return points;
            }
        }
    }
}
