using System;
using System.Runtime.CompilerServices;
using System.Text;

namespace Realmgate
{
    /// <summary>A position in a body, for generated code. Each <c>field</c> is the name to give in an error.</summary>
    public sealed class PacketReader
    {
        internal static readonly UTF8Encoding Utf8 = new UTF8Encoding(false, true);
        /// <summary>The largest whole number that the server's JavaScript holds exactly.</summary>
        internal const long MaxSafe = (1L << 53) - 1;
        internal const string VarUIntRange = "a whole number from 0 to 9007199254740991";
        internal const string VarIntRange = "a whole number from -9007199254740991 to 9007199254740991";
        [ThreadStatic] static PacketReader ofThisThread;

        internal byte[] Buffer;
        internal int At;
        int end;

        internal static PacketReader OfThisThread => ofThisThread ?? (ofThisThread = new PacketReader());

        public int Left => end > At ? end - At : 0;

        internal void Reset(byte[] buffer, int at, int end)
        {
            // Storing a reference costs a write barrier, and one buffer holds many frames.
            if (Buffer != buffer) Buffer = buffer;
            At = at;
            this.end = end;
        }

        public byte Peek(int offset) => Buffer[At + offset];

        /// <summary>Keeps the room that later fields need out of reach. A negative size gives it back.</summary>
        public void Spare(int size) => end -= size;

        /// <summary>Steps over bytes and gives where they begin.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public int Take(int size, string field)
        {
            int at = At;
            if (size > end - at) throw Short(size, field);
            At = at + size;
            return at;
        }

        public byte U8(string field) => Buffer[Take(1, field)];

        public bool Bool(string field) => U8(field) != 0;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public ushort U16(string field)
        {
            int at = Take(2, field);
            return (ushort)(Buffer[at] | Buffer[at + 1] << 8);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public int I32(string field)
        {
            int at = Take(4, field);
            byte[] bytes = Buffer;
            return bytes[at] | bytes[at + 1] << 8 | bytes[at + 2] << 16 | bytes[at + 3] << 24;
        }

        public long I64(string field) => BitConverter.ToInt64(Buffer, Take(8, field));

        /// <summary>An integer of any width and order.</summary>
        public long Int(int size, bool signed, bool bigEndian, string field)
        {
            int at = Take(size, field), spare = 64 - size * 8;
            long value = 0;
            for (int index = 0; index < size; index++) value = value << 8 | Buffer[at + (bigEndian ? index : size - 1 - index)];
            return signed ? value << spare >> spare : value;
        }

        /// <summary>A whole number from 0, in LEB128.</summary>
        public long VarUInt(string field)
        {
            long value = Leb128(field);
            return value <= MaxSafe ? value : throw TooLarge(VarUIntRange, field);
        }

        /// <summary>A whole number in zigzag order (0, -1, 1, -2 and so on), in LEB128.</summary>
        public long VarInt(string field)
        {
            long zigzag = Leb128(field), value = zigzag >> 1 ^ -(zigzag & 1);
            return value >= -MaxSafe && value <= MaxSafe ? value : throw TooLarge(VarIntRange, field);
        }

        long Leb128(string field)
        {
            long value = 0;
            for (int shift = 0; shift < 56; shift += 7)
            {
                byte part = Buffer[Take(1, field)];
                value |= (long)(part & 0x7f) << shift;
                if (part < 0x80) return value;
            }
            throw new PacketException(field, "is a varint of more than 8 bytes");
        }

        public double Quantized(StepSize size, string field) => Steps.ToQuantized(VarInt(field), size);

        public double Angle(string field) => Steps.ToAngle(U16(field));

        /// <summary>The index of one of an enum's <c>count</c> values.</summary>
        public int EnumIndex(int count, string field)
        {
            long index = VarUInt(field);
            return index < count ? (int)index : throw PacketException.BadIndex(field, index, count);
        }

        /// <summary>The count that a map starts with, whose entries take at least <c>unit</c> bytes each.</summary>
        public int EntryCount(int unit, int maxEntries, string field)
        {
            int count = Claimed(VarUInt(field), unit, field);
            return count <= maxEntries ? count : throw PacketException.TooManyEntries(field, count, maxEntries);
        }

        /// <summary>Whether an optional's value follows.</summary>
        public bool Presence(string field)
        {
            byte flag = U8(field);
            if (flag <= 1) return flag == 1;
            At--;
            throw new PacketException(field, "must start with 0 (left out) or 1 (present), not " + flag);
        }

        public float F32(bool bigEndian, string field) =>
            new FloatBits { Bits = bigEndian ? (int)Int(4, true, true, field) : I32(field) }.Value;

        public double F64(bool bigEndian, string field) =>
            BitConverter.Int64BitsToDouble(bigEndian ? Int(8, true, true, field) : I64(field));

        public decimal Decimal(string field) => DecimalOf(I32(field), I32(field), I32(field), I32(field), field);

        internal static decimal DecimalOf(int low, int middle, int high, int flags, string field)
        {
            int scale = flags >> 16 & 0xff;
            if (scale > 28 || (flags & 0x7f00ffff) != 0) throw new PacketException(field, "has flags that no decimal has");
            return new decimal(low, middle, high, flags < 0, (byte)scale);
        }

        public string String(string field)
        {
            int start = At;
            long size = VarUInt(field);
            if (At - start > 5) throw new PacketException(field, "has a length of more than 5 bytes");
            return Text(Claimed(size, 1, field), field);
        }

        public char Char(string field)
        {
            int lead = Left > 0 ? Peek(0) : 0;
            if (lead >= 0xf0) throw new PacketException(field, "is not a character that fits a .NET char");
            return lead < 0x80 ? (char)U8(field) : Text(lead < 0xe0 ? 2 : 3, field)[0];
        }

        string Text(int size, string field)
        {
            try
            {
                return Utf8.GetString(Buffer, Take(size, field), size);
            }
            catch (DecoderFallbackException)
            {
                throw new PacketException(field, "is not valid UTF-8");
            }
        }

        /// <summary>A count that came from the wire, once it is known that the body can hold so many.</summary>
        public int Claimed(long count, int unit, string field)
        {
            if (count >= 0 && count <= int.MaxValue && count * unit <= Left) return (int)count;
            throw new PacketException(field, "claims a length of " + count + ", with " + PacketException.Bytes(Left) + " left");
        }

        /// <summary>A declared count, once it is known that the body can hold so many.</summary>
        public int Exactly(int count, int unit, string field)
        {
            if ((long)count * unit > end - At) throw Short((long)count * unit, field);
            return count;
        }

        /// <summary>Little-endian numbers in one copy. They lie in memory as on the wire wherever Unity and Godot run.</summary>
        public T[] Block<T>(int count, int unit, string field) where T : struct
        {
            int at = Take(count * unit, field);
            var values = new T[count];
            System.Buffer.BlockCopy(Buffer, at, values, 0, count * unit);
            return values;
        }

        /// <summary>Checks bytes that must be there, given one to a character.</summary>
        public void Fixed(string bytes, string field)
        {
            int at = Take(bytes.Length, field);
            for (int index = 0; index < bytes.Length; index++)
            {
                if (Buffer[at + index] == bytes[index]) continue;
                At = at;
                string place = bytes.Length == 1 ? "must be " : "must have as its byte " + index + " ";
                throw new PacketException(field, place + ((int)bytes[index]).ToString("x2") + ", not " + Buffer[at + index].ToString("x2"));
            }
        }

        static PacketException TooLarge(string range, string field) =>
            new PacketException(field, "must be " + range + ", but its bytes hold a larger one");

        PacketException Short(long size, string field) =>
            new PacketException(field, "needs " + PacketException.Bytes(size) + ", but the body has " + Left + " left");
    }
}
