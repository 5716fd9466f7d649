using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>A channel as the server list shows it.</summary>
    public sealed class ListedChannel
    {
        public string Id { get; internal set; }
        public string Name { get; internal set; }
        public string Ip { get; internal set; }
        public int Port { get; internal set; }
        public int Connections { get; internal set; }
        public int MaxConnections { get; internal set; }
    }

    /// <summary>The channels of each host, by the host's name, in the server's order.</summary>
    public sealed class ServerList : Dictionary<string, List<ListedChannel>>
    {
        internal ServerList(Dictionary<string, object> hosts)
        {
            foreach (KeyValuePair<string, object> host in hosts)
                if (host.Value is List<object> channels) Add(host.Key, channels.ConvertAll(ChannelOf));
        }

        static ListedChannel ChannelOf(object row)
        {
            var fields = row as Dictionary<string, object> ?? new Dictionary<string, object>();
            return new ListedChannel
            {
                Id = fields.Text("id"),
                Name = fields.Text("name"),
                Ip = fields.Text("ip"),
                Port = fields.Int("port"),
                Connections = fields.Int("connections"),
                MaxConnections = fields.Int("max_connections"),
            };
        }
    }
}
