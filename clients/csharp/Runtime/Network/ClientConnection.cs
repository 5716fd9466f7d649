using System;
using System.Collections.Generic;
using System.IO;
using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;

namespace Realmgate
{
    /// <summary>Where a seat waits, and the ticket to it.</summary>
    sealed class SeatAddress
    {
        public readonly string Channel, Ticket, Code, Ip;
        public readonly int Port;
        public readonly bool Tls;

        /// <summary>From the lobby's answer or a transfer notice.</summary>
        public SeatAddress(Dictionary<string, object> fields, Uri gateway)
        {
            Channel = fields.Text("channel");
            Ticket = fields.Text("ticket");
            Code = fields.Text("code");
            Ip = (fields.Text("ip") ?? gateway.DnsSafeHost).Trim('[', ']');
            Port = fields.Int("port");
            Tls = true.Equals(fields.Get("tls"));
        }

        public override string ToString() => Ip + ":" + Port;
    }

    /// <summary>One connection to a channel's port, whose ticket has been taken.</summary>
    sealed class ClientConnection
    {
        const int LineBytes = 128, ExplanationBytes = 64 * 1024;

        public int Session;
        /// <summary>How many of the session's bytes the server has.</summary>
        public long ServerHas;
        volatile Socket socket;
        TimedStream plain;
        /// <summary>The plain stream, or TLS over it.</summary>
        Stream stream;

        /// <summary>Presents the ticket, or with <c>received</c> resumes. Whatever goes wrong is a <see cref="RefusedException"/>.</summary>
        public static ClientConnection Open(ClientSettings settings, SeatAddress to, long? received, int timeoutMs, CancellationToken stop)
        {
            var connection = new ClientConnection();
            var check = new Trust.Check(settings.Trust, to.ToString());
            using (var deadline = CancellationTokenSource.CreateLinkedTokenSource(stop))
            {
                try
                {
                    deadline.CancelAfter(timeoutMs);
                    using (deadline.Token.Register(connection.Close))
                    {
                        connection.Connect(to, settings.TimeoutMs, deadline.Token);
                        if (to.Tls) connection.Secure(to.Ip, check);
                        connection.Present(to, received);
                    }
                    return connection;
                }
                catch (Exception error)
                {
                    connection.Close();
                    stop.ThrowIfCancellationRequested();
                    throw error as RefusedException ?? check.Refusal ??
                        RefusedException.Unreachable(to.ToString(), deadline.IsCancellationRequested ? new TimeoutException("it did not answer in time") : error);
                }
            }
        }

        /// <summary>Sets how long a read waits, or with 0 for ever.</summary>
        public void SetReadTimeout(int milliseconds) => plain.TimeoutMs = milliseconds;

        /// <summary>Gives 0 when the connection has closed, failed or been silent for too long.</summary>
        public int Read(byte[] buffer, int at)
        {
            try
            {
                return stream.Read(buffer, at, buffer.Length - at);
            }
            catch (Exception)
            {
                // Each runtime's TLS has its own exceptions for this.
                return 0;
            }
        }

        public bool Write(byte[] buffer, int size)
        {
            try
            {
                stream.Write(buffer, 0, size);
                return true;
            }
            catch (Exception)
            {
                // The reader finds out too, after what the server had still sent.
                return false;
            }
        }

        /// <summary>Says that nothing more will be written.</summary>
        public void EndWriting() => Try(() => socket.Shutdown(SocketShutdown.Send));

        /// <summary>Wakes whichever threads are blocked on it.</summary>
        public void Close()
        {
            Socket closing = socket;
            if (closing == null) return;
            Try(() => closing.Shutdown(SocketShutdown.Both));
            closing.Close();
        }

        void Connect(SeatAddress to, int timeoutMs, CancellationToken stop)
        {
            IPAddress[] addresses = Dns.GetHostAddresses(to.Ip);
            for (int index = 0; stream == null; index++)
            {
                try
                {
                    socket = new Socket(addresses[index].AddressFamily, SocketType.Stream, ProtocolType.Tcp) { NoDelay = true };
                    // An address that swallows the attempt, as broken IPv6 does, must leave time for the others.
                    if (!socket.ConnectAsync(addresses[index], to.Port).Wait(timeoutMs / addresses.Length, stop))
                        throw new TimeoutException("it did not answer in time");
                    stream = plain = new TimedStream(socket);
                }
                catch (Exception) when (index + 1 < addresses.Length && !stop.IsCancellationRequested)
                {
                    Close();
                }
            }
            KeepAlive(Math.Max(timeoutMs, 1000));
        }

        /// <summary>Only this finds a dead connection for a Feather session that cannot resume. Not every system lets the times be set.</summary>
        void KeepAlive(int idleMs)
        {
            var times = new byte[12];
            Buffer.BlockCopy(new[] { 1, idleMs, 1000 }, 0, times, 0, times.Length);
            socket.SetSocketOption(SocketOptionLevel.Socket, SocketOptionName.KeepAlive, true);
            Try(() => socket.IOControl(unchecked((int)IOControlCode.KeepAliveValues), times, null));
        }

        void Secure(string name, Trust.Check check)
        {
            var secure = new SslStream(stream, false, check.Accepts);
            stream = secure;
            secure.AuthenticateAsClient(name);
        }

        void Present(SeatAddress to, long? received)
        {
            byte[] bytes = Encoding.ASCII.GetBytes(to.Ticket + (received == null ? "" : " " + received) + "\n");
            stream.Write(bytes, 0, bytes.Length);
            // A byte at a time, since frames may follow in the same segment.
            string line = "";
            while (line.Length < LineBytes && (line == "" || line[0] == 'O' || line[0] == 'N') && line.IndexOf('\n') < 0)
                line += stream.Read(bytes, 0, 1) == 1 ? (char)bytes[0] : throw new IOException("it closed the connection");
            Match answer = Regex.Match(line, "^(?:OK ([0-9]{1,9})(?: ([0-9]{1,15}))?|NO (.+))\n");
            if (!answer.Success) throw new RefusedException("request", to + " takes no tickets. A channel with open admission is for stock clients.");
            string reason = answer.Groups[3].Value;
            if (reason != "")
                throw new RefusedException(reason, "The channel turned the ticket down (" + reason + ").") { Closed = received == null ? null : ReadClosed() };
            Session = int.Parse(answer.Groups[1].Value);
            if (received != null) ServerHas = long.Parse("0" + answer.Groups[2].Value);
        }

        /// <summary>A refused resume may have a second line, which says why the server ended the session.</summary>
        Notice ReadClosed()
        {
            var bytes = new byte[ExplanationBytes];
            int size = 0;
            for (int count; size < bytes.Length && (count = Read(bytes, size)) > 0;) size += count;
            try
            {
                Dictionary<string, object> fields = JsonReader.ReadObject(bytes, 0, size);
                fields["type"] = "closed";
                return new Notice(fields);
            }
            catch (FormatException)
            {
                return null;
            }
        }

        static void Try(Action action)
        {
            try
            {
                action();
            }
            catch (Exception error) when (error is SocketException || error is ObjectDisposedException || error is NotSupportedException)
            {
                // The socket has gone already, or this system lacks the option.
            }
        }
    }
}
