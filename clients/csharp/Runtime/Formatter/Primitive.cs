using System;
using System.Globalization;

namespace Realmgate
{
    /// <summary>A type that lies bare in a BinaryFormatter stream. Errors here leave naming the field to the caller.</summary>
    abstract class Primitive
    {
        const long TickBits = (1L << 62) - 1;

        public static readonly Primitive[] All =
        {
            new Of<bool>(1, "Boolean", 1, r => r.Bool(""), (w, v) => w.Bool(v)),
            new Of<byte>(2, "Byte", 1, r => r.U8(""), (w, v) => w.U8(v)),
            new Of<char>(3, "Char", 1, r => r.Char(""), (w, v) => w.Char(v, "")),
            new Of<decimal>(5, "Decimal", 1, ReadDecimal, (w, v) => w.String(v.ToString(CultureInfo.InvariantCulture), "")),
            new Of<double>(6, "Double", 8, r => r.F64(false, ""), (w, v) => w.F64(v, false)),
            new Of<short>(7, "Int16", 2, r => (short)r.U16(""), (w, v) => w.U16((ushort)v)),
            new Of<int>(8, "Int32", 4, r => r.I32(""), (w, v) => w.I32(v)),
            new Of<long>(9, "Int64", 8, r => r.I64(""), (w, v) => w.I64(v)),
            new Of<sbyte>(10, "SByte", 1, r => (sbyte)r.U8(""), (w, v) => w.U8((byte)v)),
            new Of<float>(11, "Single", 4, r => r.F32(false, ""), (w, v) => w.F32(v, false)),
            new Of<TimeSpan>(12, "TimeSpan", 8, r => new TimeSpan(r.I64("")), (w, v) => w.I64(v.Ticks)),
            new Of<DateTime>(13, "DateTime", 8, r => DateOf((ulong)r.I64("")), (w, v) => w.I64((long)DataOf(v))),
            new Of<ushort>(14, "UInt16", 2, r => r.U16(""), (w, v) => w.U16(v)),
            new Of<uint>(15, "UInt32", 4, r => (uint)r.I32(""), (w, v) => w.I32((int)v)),
            new Of<ulong>(16, "UInt64", 8, r => (ulong)r.I64(""), (w, v) => w.I64((long)v)),
        };

        public byte Code;
        /// <summary>The class that boxes it.</summary>
        public string Box;
        public int LeastBytes;
        public Type Type, ArrayType;

        public abstract Array NewArray(int count);
        public abstract object Read(PacketReader reader);
        public abstract Array ReadArray(PacketReader reader, int count);
        public abstract void Write(PacketWriter writer, object value);
        public abstract void WriteArray(PacketWriter writer, object values);

        /// <summary>Types are compared exactly, since the runtime takes an int[] for a uint[].</summary>
        public static Primitive For(object value)
        {
            Type type = value.GetType();
            foreach (Primitive primitive in All)
                if (primitive.Type == type || primitive.ArrayType == type) return primitive;
            return null;
        }

        public static ulong DataOf(DateTime date) => (ulong)date.Ticks | (ulong)date.Kind << 62;

        public static DateTime DateOf(ulong data)
        {
            long ticks = (long)data & TickBits;
            if (ticks > DateTime.MaxValue.Ticks) throw new PacketException("", "holds a date after the year 9999");
            return new DateTime(ticks, (DateTimeKind)Math.Min(data >> 62, 2));
        }

        static decimal ReadDecimal(PacketReader reader)
        {
            const NumberStyles plain = NumberStyles.AllowLeadingSign | NumberStyles.AllowDecimalPoint;
            decimal value;
            if (decimal.TryParse(reader.String(""), plain, CultureInfo.InvariantCulture, out value)) return value;
            throw new PacketException("", "holds a decimal that is not a number");
        }

        sealed class Of<T> : Primitive
        {
            readonly Func<PacketReader, T> read;
            readonly Action<PacketWriter, T> write;

            public Of(byte code, string name, int leastBytes, Func<PacketReader, T> read, Action<PacketWriter, T> write)
            {
                Code = code;
                Box = "System." + name;
                LeastBytes = leastBytes;
                Type = typeof(T);
                ArrayType = typeof(T[]);
                this.read = read;
                this.write = write;
            }

            public override Array NewArray(int count) => new T[count];

            public override object Read(PacketReader reader) => read(reader);

            public override Array ReadArray(PacketReader reader, int count)
            {
                var values = new T[count];
                for (int index = 0; index < count; index++) values[index] = read(reader);
                return values;
            }

            public override void Write(PacketWriter writer, object value) => write(writer, (T)value);

            public override void WriteArray(PacketWriter writer, object values)
            {
                foreach (T value in (T[])values) write(writer, value);
            }
        }
    }
}
