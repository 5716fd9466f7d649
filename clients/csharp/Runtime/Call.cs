using System;

namespace Realmgate
{
    /// <summary>A call's request. <c>realmgate packets csharp</c> generates one class a call, with its <c>Reply</c> inside.</summary>
    public abstract class Call<TReply>
    {
        static readonly PacketAddress Requests = PacketAddress.DarkRift(ClientProtocol.ServerTag, ClientProtocol.CallSubject);

        internal readonly string DeclaredName;
        readonly byte tag;
        readonly ushort subject;

        protected Call(string name, byte tag, ushort subject)
        {
            DeclaredName = name;
            this.tag = tag;
            this.subject = subject;
        }

        protected abstract void Write(PacketWriter writer);

        protected abstract TReply ReadReply(PacketReader reader);

        /// <summary>Starts the writer anew with the request's frame.</summary>
        internal void WriteRequest(PacketWriter writer, int id)
        {
            try
            {
                Requests.Open(writer, default(Recipient));
                writer.U8(tag);
                writer.U16(subject);
                writer.I32(id);
                Write(writer);
                Requests.Close(writer);
            }
            catch (PacketException error)
            {
                error.Within(DeclaredName);
                throw;
            }
        }

        /// <summary>Gives the reply in an answer, or throws a <see cref="DeclinedException"/>.</summary>
        internal TReply ReadAnswer(Frame answer, PacketReader reader)
        {
            try
            {
                if (answer.Version != 1) throw new PacketException("", "has a version-1 body, but the frame has version " + answer.Version);
                reader.Reset(answer.Buffer, answer.Offset + Frame.DarkRiftHeader, answer.BodyEnd);
                bool isForThisCall = reader.U8("") == tag & reader.U16("") == subject;
                reader.Take(sizeof(int), "");
                byte outcome = reader.U8("");
                if (outcome == 1) throw Last(new DeclinedException(reader.String(".code"), reader.String(".message")), reader);
                if (outcome != 0) throw new PacketException("", "has the unknown outcome " + outcome);
                if (!isForThisCall) throw new PacketException("", "has another tag or subject than the frame");
                return Last(ReadReply(reader), reader);
            }
            catch (PacketException error)
            {
                error.Within(DeclaredName + " (reply)");
                throw new DeclinedException("internal", "The server's answer cannot be read. " + error.Message, error);
            }
        }

        static T Last<T>(T value, PacketReader reader) =>
            reader.Left == 0 ? value : throw new PacketException("", "has " + PacketException.Bytes(reader.Left) + " left over after its last field");
    }

    /// <summary>
    /// A call was not answered with its reply. Its <c>Code</c> is the game's own word, or one of Realmgate's. After
    /// <c>timeout</c> and <c>dropped</c>, the handler may have run.
    /// </summary>
    public sealed class DeclinedException : RealmgateException
    {
        internal DeclinedException(string code, string message, Exception cause = null) : base(code, message, cause) { }
    }
}
