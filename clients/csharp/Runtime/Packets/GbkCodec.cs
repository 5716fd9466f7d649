using System;

namespace Realmgate
{
    /// <summary>
    /// GBK fields, for generated code. Players built by Unity, and .NET by default, have no code page 936, so the
    /// generator writes the server's own table into the games that need one.
    /// </summary>
    public sealed class GbkCodec
    {
        const int FirstLead = 0x81, FirstTrail = 0x40, Trails = 191, Pairs = 126 * Trails;
        const byte Euro = 0x80, NumberTag = 0x64, TextTag = 0x73;

        readonly char[] characters;
        readonly ushort[] codes = new ushort[0x10000];
        [ThreadStatic] static char[] scratch;

        /// <param name="table">
        /// UTF-16 in base64: the character of each pair of bytes or 0, then each character that is not written as the
        /// last pair that reads as it, followed by its code.
        /// </param>
        public GbkCodec(string table)
        {
            byte[] bytes = Convert.FromBase64String(table);
            characters = new char[bytes.Length / 2];
            Buffer.BlockCopy(bytes, 0, characters, 0, bytes.Length);
            for (int pair = 0; pair < Pairs; pair++)
                codes[characters[pair]] = (ushort)((FirstLead + pair / Trails) << 8 | FirstTrail + pair % Trails);
            for (int at = Pairs; at < characters.Length; at += 2) codes[characters[at]] = characters[at + 1];
        }

        /// <summary>Reads all of so many bytes.</summary>
        public string Read(PacketReader reader, int size, string field) => Decode(reader.Buffer, reader.Take(size, field), size, field);

        /// <summary>Reads so many bytes, and gives the text before the first 00.</summary>
        public string ReadPadded(PacketReader reader, int size, string field)
        {
            int at = reader.Take(size, field), zero = Array.IndexOf(reader.Buffer, (byte)0, at, size);
            return Decode(reader.Buffer, at, zero < 0 ? size : zero - at, field);
        }

        /// <summary>Reads to the end of the body.</summary>
        public string ReadPlain(PacketReader reader, string field)
        {
            if (reader.Left == 0) throw Empty(field);
            string text = Read(reader, reader.Left, field);
            return text.IndexOf('\0') < 0 ? text : throw new PacketException(field, "holds 00, which plain text cannot");
        }

        public string ReadTextParam(PacketReader reader, string field)
        {
            reader.Fixed("s", field);
            return Read(reader, reader.Claimed((uint)reader.I32(field), 1, field), field);
        }

        public Param ReadParam(PacketReader reader, bool signed, string field)
        {
            if (reader.Left > 0 && reader.Peek(0) == TextTag) return ReadTextParam(reader, field);
            byte tag = reader.U8(field);
            if (tag == NumberTag) return reader.Int(4, signed, false, field);
            throw new PacketException(field, "must start with 64 (a number) or 73 (text), not " + tag.ToString("x2"));
        }

        public void WriteCounted(PacketWriter writer, string text, string replacement, int size, bool signed, bool bigEndian, string field)
        {
            int at = writer.Reserve(size), count = Encode(writer, text, replacement, field);
            writer.At = at;
            writer.Count(count, size, signed, bigEndian, field);
            writer.At += count;
        }

        /// <summary>Writes text after a varuint count. Its width is not known beforehand, so the text is encoded twice.</summary>
        public void WriteCounted(PacketWriter writer, string text, string replacement, string field)
        {
            int at = writer.At, count = Encode(writer, text, replacement, field);
            writer.At = at;
            writer.VarUInt(count, field);
            Encode(writer, text, replacement, field);
        }

        public void WritePadded(PacketWriter writer, string text, string replacement, int size, string field)
        {
            int count = EncodeWithoutZero(writer, text, replacement, field);
            if (count > size) throw new PacketException(field, "takes " + count + " bytes in GBK, but has room for " + size);
            writer.Zeros(size - count);
        }

        public void WritePlain(PacketWriter writer, string text, string replacement, string field)
        {
            if (EncodeWithoutZero(writer, text, replacement, field) == 0) throw Empty(field);
        }

        public void WriteTextParam(PacketWriter writer, string text, string replacement, string field)
        {
            writer.U8(TextTag);
            WriteCounted(writer, text, replacement, 4, false, false, field);
        }

        public void WriteParam(PacketWriter writer, Param value, string replacement, bool signed, string field)
        {
            if (value.Text != null)
            {
                WriteTextParam(writer, value.Text, replacement, field);
                return;
            }
            writer.U8(NumberTag);
            writer.Int(value.Number, 4, signed, false, field);
        }

        string Decode(byte[] bytes, int at, int size, string field)
        {
            char[] text = scratch != null && scratch.Length >= size ? scratch : scratch = new char[Math.Max(size, 256)];
            int length = 0;
            for (int end = at + size; at < end;)
            {
                int lead = bytes[at++];
                if (lead < FirstLead)
                {
                    text[length++] = lead == Euro ? '\u20ac' : (char)lead;
                    continue;
                }
                int trail = at < end ? bytes[at++] : 0;
                bool isPair = lead < 0xff && trail >= FirstTrail && trail < 0xff;
                char character = isPair ? characters[(lead - FirstLead) * Trails + trail - FirstTrail] : '\0';
                if (character == 0) throw new PacketException(field, "is not valid GBK");
                text[length++] = character;
            }
            return new string(text, 0, length);
        }

        int EncodeWithoutZero(PacketWriter writer, string text, string replacement, string field)
        {
            int at = writer.At, count = Encode(writer, text, replacement, field);
            if (Array.IndexOf(writer.Buffer, (byte)0, at, count) < 0) return count;
            throw new PacketException(field, "holds U+0000, which would end the text");
        }

        /// <summary>Gives the number of bytes written.</summary>
        int Encode(PacketWriter writer, string text, string replacement, string field)
        {
            if (text == null) throw new PacketException(field, "must be text, not null");
            int start = writer.At;
            for (int index = 0; index < text.Length; index++)
            {
                char character = text[index];
                int code = character < 0x80 ? character : codes[character];
                if (code > 0xff) writer.U16((ushort)(code >> 8 | code << 8));
                else if (code > 0 || character == 0) writer.U8((byte)code);
                else
                {
                    int point = char.IsSurrogatePair(text, index) ? char.ConvertToUtf32(text, index++) : character;
                    if (replacement == null) throw new PacketException(field, "holds U+" + point.ToString("X4") + ", which GBK lacks");
                    Encode(writer, replacement, null, field);
                }
            }
            return writer.At - start;
        }

        static PacketException Empty(string field) => new PacketException(field, "is empty, which plain text cannot be");
    }
}
