using System;
using System.Runtime.CompilerServices;
using System.Text;

namespace Realmgate
{
    /// <summary>A position in a body, for generated code. Each <c>field</c> is the name to give in an error.</summary>
    public sealed class PacketReader
    {
        internal static readonly UTF8Encoding Utf8 = new UTF8Encoding(false, true);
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
            long size = 0;
            for (int shift = 0; shift <= 28; shift += 7)
            {
                byte part = U8(field);
                size |= (long)(part & 0x7f) << shift;
                if (part < 0x80) return Text(Claimed(size, 1, field), field);
            }
            throw new PacketException(field, "has a length of more than 5 bytes");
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
            if (count >= 0 && count * unit <= Left) return (int)count;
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

        PacketException Short(long size, string field) =>
            new PacketException(field, "needs " + PacketException.Bytes(size) + ", but the body has " + Left + " left");
    }
}
