using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>Asks for a seat. Name the channel by <c>Channel</c>, by <c>Host</c> and <c>Port</c>, by <c>HostName</c>, by <c>Room</c>, or by <c>Match</c>.</summary>
    public sealed class JoinRequest
    {
        /// <summary>A channel's id.</summary>
        public string Channel;
        /// <summary>A listed address, with <see cref="Port"/>.</summary>
        public string Host;
        public int Port;
        /// <summary>A host's name. The gateway picks one of its channels.</summary>
        public string HostName;
        /// <summary>A kind of room. The seat is in the fullest room of that kind, or in a new one.</summary>
        public string Room;
        /// <summary>With <see cref="Room"/>: open a room that only its <see cref="Seat.Code"/> leads to.</summary>
        public bool Private;
        /// <summary>With <see cref="Room"/>: the code of a private room.</summary>
        public string Code;
        /// <summary>With <see cref="Room"/>: what the room must have, such as its map.</summary>
        public readonly Dictionary<string, object> Fields = new Dictionary<string, object>();
        /// <summary>A mode of the matchmaker. The join waits, as in a queue, and gives a seat in the match's room.</summary>
        public string Match;
        /// <summary>Go back to the room that the token's player was in, as after a relaunch.</summary>
        public bool Rejoin;
        /// <summary>In place of the client's <see cref="ClientOptions.Version"/>.</summary>
        public string Version;
        /// <summary>In place of the client's <see cref="RealmgateClient.Token"/>.</summary>
        public string Token;
        /// <summary>Wait in line when the channel is full.</summary>
        public bool Queue;
        /// <summary>Carry on after a drop.</summary>
        public bool Resumable = true;
        /// <summary>For the admission checks of plugins, such as a password: text, numbers, booleans, lists and dictionaries.</summary>
        public readonly Dictionary<string, object> Extra = new Dictionary<string, object>();

        public static implicit operator JoinRequest(string channel) => new JoinRequest { Channel = channel };

        /// <summary>Only what is set goes in, since <see cref="Extra"/> may have the game's own fields of these names.</summary>
        Dictionary<string, object> ExtraWithRoom()
        {
            var fields = new Dictionary<string, object>(Extra);
            if (Room != null) fields["room"] = Room;
            if (Private) fields["private"] = true;
            if (Code != null) fields["code"] = Code;
            if (Fields.Count > 0) fields["fields"] = Fields;
            if (Match != null) fields["match"] = Match;
            if (Rejoin) fields["rejoin"] = true;
            return fields;
        }

        internal string ToJson(ClientSettings settings) =>
            JsonWriter.Write(new Dictionary<string, object>(ExtraWithRoom())
            {
                ["channel"] = Channel,
                ["host"] = Host,
                ["port"] = Port == 0 ? null : (object)Port,
                ["host_name"] = HostName,
                ["version"] = Version ?? settings.Version,
                ["token"] = Token ?? settings.Token,
                ["queue"] = Queue,
                ["resumable"] = Resumable,
                ["confirms_transfers"] = settings.Protocol.Goodbye != null,
                ["explain_resume"] = true,
            });
    }
}
