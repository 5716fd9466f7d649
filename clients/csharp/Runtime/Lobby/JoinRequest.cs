using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>Asks for a seat. Name the channel by <c>Channel</c>, by <c>Host</c> and <c>Port</c>, or by <c>HostName</c>.</summary>
    public sealed class JoinRequest
    {
        /// <summary>A channel's id.</summary>
        public string Channel;
        /// <summary>A listed address, with <see cref="Port"/>.</summary>
        public string Host;
        public int Port;
        /// <summary>A host's name. The gateway picks one of its channels.</summary>
        public string HostName;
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

        internal string ToJson(ClientSettings settings) =>
            JsonWriter.Write(new Dictionary<string, object>(Extra)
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
