using System;
using System.Collections;
using System.Globalization;
using System.Runtime.CompilerServices;
using System.Text;

namespace Realmgate
{
    /// <summary>A frame in the making, for generated code. Each <c>field</c> is the name to give in an error.</summary>
    public sealed class PacketWriter
    {
        // .NET sets the sign of its NaN, and JavaScript does not.
        const int Nan32 = 0x7fc00000;
        const long Nan64 = 0x7ff8000000000000;

        internal byte[] Buffer = new byte[256];
        internal int At;

        /// <summary>Makes room, which may replace the buffer, and gives where it begins.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal int Reserve(int size)
        {
            int at = At;
            if (size > Buffer.Length - at) Grow(size);
            At = at + size;
            return at;
        }

        void Grow(int size) => Array.Resize(ref Buffer, Math.Max(checked(At + size), Buffer.Length * 2));

        /// <summary>Says in a DarkRift header that the body is a BinaryFormatter stream.</summary>
        public void MarkVersion0() => Buffer[4] = 0;

        public void U8(byte value)
        {
            int at = Reserve(1);
            Buffer[at] = value;
        }

        public void Bool(bool value) => U8(value ? (byte)1 : (byte)0);

        public void U16(ushort value)
        {
            int at = Reserve(2);
            Buffer[at] = (byte)value;
            Buffer[at + 1] = (byte)(value >> 8);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public void I32(int value)
        {
            int at = Reserve(4);
            byte[] bytes = Buffer;
            bytes[at] = (byte)value;
            bytes[at + 1] = (byte)(value >> 8);
            bytes[at + 2] = (byte)(value >> 16);
            bytes[at + 3] = (byte)(value >> 24);
        }

        public void I64(long value)
        {
            I32((int)value);
            I32((int)(value >> 32));
        }

        /// <summary>An integer of any width and order.</summary>
        public void Int(long value, int size, bool signed, bool bigEndian, string field)
        {
            int bits = size * 8;
            long least = signed ? -1L << (bits - 1) : 0, most = signed ? ~least : ~(-1L << bits);
            if (size < 8 && (value < least || value > most))
            {
                object given = signed || size < 7 ? (object)value : (ulong)value;
                throw new PacketException(field, "must be a whole number from " + least + " to " + most + ", not " + given);
            }
            int at = Reserve(size);
            for (int index = 0; index < size; index++, value >>= 8) Buffer[at + (bigEndian ? size - 1 - index : index)] = (byte)value;
        }

        /// <summary>A whole number from 0, in LEB128.</summary>
        public void VarUInt(long value, string field)
        {
            if (value < 0 || value > PacketReader.MaxSafe) throw MustBe(PacketReader.VarUIntRange, value, field);
            Leb128(value);
        }

        /// <summary>A whole number in zigzag order (0, -1, 1, -2 and so on), in LEB128.</summary>
        public void VarInt(long value, string field)
        {
            if (value < -PacketReader.MaxSafe || value > PacketReader.MaxSafe) throw MustBe(PacketReader.VarIntRange, value, field);
            Leb128(value << 1 ^ value >> 63);
        }

        void Leb128(long value)
        {
            int at = Reserve(8);
            byte[] bytes = Buffer;
            for (; value >= 0x80; value >>= 7) bytes[at++] = (byte)(value | 0x80);
            bytes[at] = (byte)value;
            At = at + 1;
        }

        public void Quantized(double value, StepSize size, string field)
        {
            double steps = Steps.FromQuantized(value, size);
            if (Math.Abs(steps) <= PacketReader.MaxSafe) VarInt((long)steps, field);
            else throw MustBe("a finite number within " + PacketReader.MaxSafe + " steps of " + Text(size.Step) + " from 0", value, field);
        }

        public void Angle(double radians, string field)
        {
            if (double.IsNaN(radians) || double.IsInfinity(radians)) throw MustBe("a finite number of radians", radians, field);
            U16(Steps.FromAngle(radians));
        }

        /// <summary>The index of one of an enum's <c>count</c> values.</summary>
        public void EnumIndex(int index, int count, string field)
        {
            if (index < 0 || index >= count) throw PacketException.BadIndex(field, index, count);
            Leb128(index);
        }

        /// <summary>Writes the count that a map starts with.</summary>
        public void EntryCount(ICollection map, int maxEntries, string field)
        {
            if (map == null) throw new PacketException(field, "must be a dictionary, not null");
            if (map.Count > maxEntries) throw PacketException.TooManyEntries(field, map.Count, maxEntries);
            Leb128(map.Count);
        }

        public void F32(float value, bool bigEndian)
        {
            int bits = new FloatBits { Value = value }.Bits;
            if ((bits & int.MaxValue) > 0x7f800000) bits = Nan32;
            if (bigEndian) Int(bits, 4, true, true, "");
            else I32(bits);
        }

        public void F64(double value, bool bigEndian)
        {
            long bits = double.IsNaN(value) ? Nan64 : BitConverter.DoubleToInt64Bits(value);
            if (bigEndian) Int(bits, 8, true, true, "");
            else I64(bits);
        }

        public void Decimal(decimal value)
        {
            foreach (int word in decimal.GetBits(value)) I32(word);
        }

        public void String(string value, string field)
        {
            if (value == null) throw new PacketException(field, "must be text, not null");
            if (value.Length < 0x80 && CopyAscii(value)) return;
            try
            {
                int size = PacketReader.Utf8.GetByteCount(value);
                Leb128(size);
                int at = Reserve(size);
                PacketReader.Utf8.GetBytes(value, 0, value.Length, Buffer, at);
            }
            catch (EncoderFallbackException)
            {
                throw HalfPair(field);
            }
        }

        /// <summary>For short text, a plain loop is several times as fast as two passes of the encoder.</summary>
        bool CopyAscii(string value)
        {
            int at = Reserve(1 + value.Length), seen = 0;
            byte[] bytes = Buffer;
            bytes[at] = (byte)value.Length;
            for (int index = 0; index < value.Length; index++)
            {
                seen |= value[index];
                bytes[at + 1 + index] = (byte)value[index];
            }
            if (seen >= 0x80) At = at;
            return seen < 0x80;
        }

        public void Char(char value, string field)
        {
            if (char.IsSurrogate(value)) throw HalfPair(field);
            int at = Reserve(3);
            At = at + PacketReader.Utf8.GetBytes(value.ToString(), 0, 1, Buffer, at);
        }

        public int LengthOf(Array values, string field) =>
            values != null ? values.Length : throw new PacketException(field, "must be an array, not null");

        /// <summary>Writes a leading count.</summary>
        public void Count(int count, int size, bool signed, bool bigEndian, string field)
        {
            long most = ~(-1L << (size * 8 - (signed ? 1 : 0)));
            if (count > most) throw new PacketException(field, "has a length of " + count + ", but its count holds at most " + most);
            if (size == 4 && !bigEndian) I32(count);
            else Int(count, size, signed, bigEndian, field);
        }

        public void Exactly(int count, int declared, string field)
        {
            if (count != declared) throw new PacketException(field, "must have a length of " + declared + ", not " + count);
        }

        /// <summary>Little-endian integers in one copy.</summary>
        public void Block(Array values, int unit)
        {
            int size = checked(values.Length * unit), at = Reserve(size);
            System.Buffer.BlockCopy(values, 0, Buffer, at, size);
        }

        public void Zeros(int size)
        {
            int at = Reserve(size);
            Array.Clear(Buffer, at, size);
        }

        /// <summary>Writes bytes that are given one to a character.</summary>
        public void Fixed(string bytes)
        {
            foreach (char one in bytes) U8((byte)one);
        }

        static string Text(object number) => Convert.ToString(number, CultureInfo.InvariantCulture);

        static PacketException MustBe(string expected, object number, string field) =>
            new PacketException(field, "must be " + expected + ", not " + Text(number));

        static PacketException HalfPair(string field) => new PacketException(field, "holds half of a surrogate pair, which UTF-8 lacks");
    }
}
