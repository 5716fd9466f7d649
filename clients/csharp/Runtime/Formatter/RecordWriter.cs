using System;
using System.Collections.Generic;
using Realmgate.Carriers;

namespace Realmgate
{
    /// <summary>Writes one value as the stream that BinaryFormatter would make of it.</summary>
    static class RecordWriter
    {
        const int RootId = 1, LibraryId = 2;
        const string CarrierLibrary = "DarkRiftAPI, Version=1.0.6197.33390, Culture=neutral, PublicKeyToken=null";

        public static void Write(PacketWriter writer, object value)
        {
            Begin(writer, Record.Header, RootId);
            writer.I32(-1);
            writer.I32(1);
            writer.I32(0);
            WriteRoot(writer, value);
            writer.U8((byte)Record.End);
        }

        static void WriteRoot(PacketWriter writer, object value)
        {
            Primitive primitive = value == null ? null : Primitive.For(value);
            if (primitive != null && value is Array)
            {
                Begin(writer, Record.PrimitiveArray, RootId);
                writer.I32(((Array)value).Length);
                writer.U8(primitive.Code);
                primitive.WriteArray(writer, value);
            }
            else if (primitive != null) WriteBox(writer, primitive.Box, value);
            else if (value is string) WriteString(writer, (string)value, RootId);
            else if (value is string[]) WriteStrings(writer, (string[])value);
            else if (value is Vector2Carrier a) WriteClass(writer, nameof(Vector2Carrier), true, "x y", a.X, a.Y);
            else if (value is Vector3Carrier b) WriteClass(writer, nameof(Vector3Carrier), true, "x y z", b.X, b.Y, b.Z);
            else if (value is Vector4Carrier c) WriteClass(writer, nameof(Vector4Carrier), true, "x y z w", c.X, c.Y, c.Z, c.W);
            else if (value is QuaternionCarrier d) WriteClass(writer, nameof(QuaternionCarrier), true, "x y z w", d.X, d.Y, d.Z, d.W);
            else if (value is ColorCarrier e) WriteClass(writer, nameof(ColorCarrier), true, "r g b a", e.R, e.G, e.B, e.A);
            else throw new PacketException("", "must be a primitive, a string, a flat array of those or a carrier, not " + (value?.GetType().ToString() ?? "null"));
        }

        static void WriteBox(PacketWriter writer, string box, object value)
        {
            if (value is decimal number)
            {
                int[] words = decimal.GetBits(number);
                WriteClass(writer, box, false, "flags hi lo mid", words[3], words[2], words[0], words[1]);
            }
            else if (value is TimeSpan span) WriteClass(writer, box, false, "_ticks", span.Ticks);
            else if (value is DateTime date) WriteClass(writer, box, false, "ticks dateData", date.Ticks, Primitive.DataOf(date));
            else WriteClass(writer, box, false, "m_value", value);
        }

        /// <summary>A class whose members are all primitives.</summary>
        static void WriteClass(PacketWriter writer, string name, bool isCarrier, string members, params object[] values)
        {
            if (isCarrier)
            {
                Begin(writer, Record.Library, LibraryId);
                writer.String(CarrierLibrary, "");
            }
            Begin(writer, isCarrier ? Record.Class : Record.SystemClass, RootId);
            writer.String(name, "");
            writer.I32(values.Length);
            foreach (string member in members.Split(' ')) writer.String(member, "");
            writer.Zeros(values.Length);
            foreach (object value in values) writer.U8(Primitive.For(value).Code);
            if (isCarrier) writer.I32(LibraryId);
            foreach (object value in values) Primitive.For(value).Write(writer, value);
        }

        /// <summary>A repeated string is written once, and neighbouring nulls as a run.</summary>
        static void WriteStrings(PacketWriter writer, string[] values)
        {
            Begin(writer, Record.StringArray, RootId);
            writer.I32(values.Length);
            var ids = new Dictionary<string, int>();
            for (int index = 0; index < values.Length;)
            {
                int nulls = 0, id;
                while (index + nulls < values.Length && values[index + nulls] == null) nulls++;
                if (nulls > 0xff) Begin(writer, Record.ManyNulls, nulls);
                else if (nulls > 1) writer.U16((ushort)((int)Record.FewNulls | nulls << 8));
                else if (nulls == 1) writer.U8((byte)Record.Null);
                else if (ids.TryGetValue(values[index], out id)) Begin(writer, Record.Reference, id);
                else WriteString(writer, values[index], ids[values[index]] = RootId + 1 + ids.Count);
                index += Math.Max(nulls, 1);
            }
        }

        static void WriteString(PacketWriter writer, string value, int id)
        {
            Begin(writer, Record.String, id);
            writer.String(value, "");
        }

        static void Begin(PacketWriter writer, Record kind, int word)
        {
            writer.U8((byte)kind);
            writer.I32(word);
        }
    }
}
