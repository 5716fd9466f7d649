using System;

namespace Realmgate
{
    /// <summary>A view of one whole frame. One given to a handler is good until that returns; ToArray copies it.</summary>
    public struct Frame
    {
        // DarkRift: length u32 | version u8 | sender u16 | distribution u8 | destination u16 | tag u8 | subject u16 | body
        internal const int DarkRiftHeader = 13;
        // Feather: size u8 | header | body | 00, where a long frame has FF FF <u16> for its size
        internal const int FeatherLong = 0xff;

        public readonly Framing Framing;
        public readonly byte[] Buffer;
        public readonly int Offset;
        public readonly int Length;

        internal Frame(Framing framing, byte[] buffer, int offset, int length)
        {
            Framing = framing;
            Buffer = buffer;
            Offset = offset;
            Length = length;
        }

        /// <summary>The session that sent a DarkRift frame. It is 0 for the server, and on Feather.</summary>
        public int Sender => Framing == Framing.DarkRift ? U16(Buffer, Offset + 5) : 0;

        /// <summary>A DarkRift frame's tag, or the first byte of a Feather frame's header.</summary>
        public int Tag => Buffer[Framing == Framing.DarkRift ? Offset + 10 : HeaderAt];

        /// <summary>A DarkRift frame's subject, or the byte after a Feather frame's <see cref="Tag"/>.</summary>
        public int Subject => Framing == Framing.DarkRift ? U16(Buffer, Offset + 11) : Buffer[HeaderAt + 1];

        internal int Version => Buffer[Offset + 4];
        internal int HeaderAt => Offset + (Buffer[Offset] == FeatherLong ? 4 : 1);
        internal int BodyEnd => Offset + Length - (Framing == Framing.Feather ? 1 : 0);

        public byte[] ToArray()
        {
            var copy = new byte[Length];
            System.Buffer.BlockCopy(Buffer, Offset, copy, 0, Length);
            return copy;
        }

        /// <summary>The frame that these bytes are. Anything but one whole frame is an error.</summary>
        public static Frame Of(Framing framing, byte[] bytes)
        {
            if (bytes == null) throw new ArgumentNullException(nameof(bytes));
            if (bytes.Length > 0 && Measure(framing, bytes, 0, bytes.Length) == bytes.Length)
                return new Frame(framing, bytes, 0, bytes.Length);
            throw Junk("has " + PacketException.Bytes(bytes.Length) + ", which is not what its own size says");
        }

        /// <summary>The size of the frame that begins at <c>at</c>, or 0 while the bytes do not tell.</summary>
        internal static long Measure(Framing framing, byte[] bytes, int at, int end)
        {
            if (framing == Framing.Feather) return MeasureFeather(bytes, at, end);
            if (end - at < 5) return 0;
            long size = 4L + (uint)(U16(bytes, at) | U16(bytes, at + 2) << 16);
            if (size < DarkRiftHeader) throw Junk("is too short for a DarkRift header");
            if (bytes[at + 4] > 1) throw Junk("has version " + bytes[at + 4] + ", where DarkRift has 0 or 1");
            return size;
        }

        static int MeasureFeather(byte[] bytes, int at, int end)
        {
            int follows = bytes[at], size = 1 + follows;
            if (follows == FeatherLong)
            {
                if (end - at < 4) return 0;
                if (bytes[at + 1] != FeatherLong) throw Junk("starts with one ff, where a long Feather frame has two");
                follows = U16(bytes, at + 2) - 1;
                size = 4 + follows;
            }
            if (follows < 2) throw Junk("is too short for a Feather header and its closing 00");
            if (size <= end - at && bytes[at + size - 1] != 0) throw Junk("does not end in 00, as Feather's do");
            return size;
        }

        static int U16(byte[] bytes, int at) => bytes[at] | bytes[at + 1] << 8;

        static PacketException Junk(string problem) => new PacketException("The frame", problem);
    }
}
