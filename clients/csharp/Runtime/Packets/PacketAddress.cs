using System.Globalization;
using System.Text.RegularExpressions;

namespace Realmgate
{
    /// <summary>What marks a frame as one packet's, and what surrounds its body.</summary>
    public sealed class PacketAddress
    {
        const int MostFeatherFollows = 0xfffe;
        internal const int NoSubject = -1;

        public readonly Framing Framing;
        readonly int tag;
        readonly int subject;

        PacketAddress(Framing framing, int tag, int subject)
        {
            Framing = framing;
            this.tag = tag;
            this.subject = subject;
        }

        public static PacketAddress DarkRift(byte tag, ushort subject) => new PacketAddress(Framing.DarkRift, tag, subject);

        /// <summary>From one or two bytes in hex.</summary>
        public static PacketAddress Feather(string header)
        {
            if (!Regex.IsMatch(header ?? "", @"^([0-9a-fA-F]{2}){1,2}\z"))
                throw new RealmgateException("invalid", "A Feather header is one or two bytes in hex, not \"" + header + "\".");
            int bytes = int.Parse(header, NumberStyles.HexNumber, CultureInfo.InvariantCulture);
            return header.Length == 2
                ? new PacketAddress(Framing.Feather, bytes, NoSubject)
                : new PacketAddress(Framing.Feather, bytes >> 8, bytes & 0xff);
        }

        internal int Key => KeyOf(tag, subject);

        internal static int KeyOf(int tag, int subject) => (subject + 1) << 8 | tag;

        internal bool Marks(Frame frame) =>
            frame.Framing == Framing && frame.Tag == tag &&
            (subject == NoSubject || frame.Subject == subject && BodyAt(frame) <= frame.BodyEnd);

        internal int BodyAt(Frame frame) =>
            Framing == Framing.DarkRift ? frame.Offset + Frame.DarkRiftHeader : frame.HeaderAt + (subject == NoSubject ? 1 : 2);

        /// <summary>Starts the writer anew with what comes before the body.</summary>
        internal void Open(PacketWriter writer, Recipient to)
        {
            writer.At = 0;
            if (Framing == Framing.DarkRift)
            {
                writer.I32(0);
                writer.I32(1 | to.Distribution << 24);
                writer.I32(to.Destination | tag << 16);
                writer.At--;
                writer.U16((ushort)subject);
                return;
            }
            writer.U16((ushort)(tag << 8));
            if (subject != NoSubject) writer.U8((byte)subject);
        }

        internal void Close(PacketWriter writer)
        {
            int size = writer.At;
            if (Framing == Framing.DarkRift)
            {
                writer.At = 0;
                writer.I32(size - 4);
                writer.At = size;
                return;
            }
            // The closing 00 makes up for the size byte, which does not count itself.
            if (size > MostFeatherFollows)
                throw new PacketException("", "takes " + size + " bytes, but a Feather frame holds at most " + MostFeatherFollows);
            writer.U8(0);
            writer.Buffer[0] = (byte)size;
            if (size < Frame.FeatherLong) return;
            writer.Reserve(3);
            System.Buffer.BlockCopy(writer.Buffer, 1, writer.Buffer, 4, size);
            writer.At = 0;
            writer.I32(0xffff | (size + 1) << 16);
            writer.At = size + 4;
        }

        public override string ToString() =>
            Framing == Framing.DarkRift
                ? "tag " + tag + " and subject " + subject
                : "the header " + tag.ToString("x2") + (subject == NoSubject ? "" : subject.ToString("x2"));
    }
}
