using System;
using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>Reads the records of a BinaryFormatter stream into a graph. Class names are only ever text here.</summary>
    sealed class RecordReader
    {
        public sealed class Reference
        {
            public int Id;
        }

        /// <summary>An object, or with no <c>Shape</c> an array of records.</summary>
        public sealed class Group
        {
            public Shape Shape;
            public object[] Parts;
            public bool HoldsStrings;
        }

        public sealed class Shape
        {
            public string ClassName;
            public string[] Names;
            /// <summary>Null for a member that is a record.</summary>
            public Primitive[] Slots;
        }

        // How a member's or an item's type is given (MS-NRBF 2.1.2.2). The others need no more bytes.
        const int PrimitiveType = 0, SystemClassType = 3, ClassType = 4, PrimitiveArrayType = 7;
        const int FirstShapeWithBounds = 3;

        public readonly Dictionary<int, object> Objects = new Dictionary<int, object>();
        readonly Dictionary<int, Shape> shapes = new Dictionary<int, Shape>();
        readonly PacketReader reader;
        readonly Allowance allowance;

        public RecordReader(PacketReader reader, Allowance allowance)
        {
            this.reader = reader;
            this.allowance = allowance;
        }

        /// <summary>Reads the whole stream and gives its root.</summary>
        public Reference Read()
        {
            if (reader.U8("") != (byte)Record.Header) throw Misfit("is not a BinaryFormatter stream");
            var root = new Reference { Id = Int() };
            reader.Take(12, "");
            for (Record kind = Kind(); kind != Record.End; kind = Kind()) ReadRecord(kind, 0);
            return root;
        }

        int Int() => reader.I32("");

        /// <summary>The next record's kind. Libraries only name assemblies, and are skipped.</summary>
        Record Kind()
        {
            for (;;)
            {
                var kind = (Record)reader.U8("");
                if (kind != Record.Library) return kind;
                Int();
                reader.String("");
            }
        }

        Primitive ReadPrimitive()
        {
            byte code = reader.U8("");
            return Array.Find(Primitive.All, one => one.Code == code) ?? throw Misfit("has the unknown primitive type " + code);
        }

        object ReadRecord(Record kind, int depth)
        {
            allowance.Spend(1, depth);
            if (kind == Record.Null) return null;
            if (kind == Record.Primitive) return ReadPrimitive().Read(reader);
            int id = Int();
            if (kind == Record.Reference) return new Reference { Id = id };
            return Objects[id] = ReadIdentified(kind, id, depth);
        }

        object ReadIdentified(Record kind, int id, int depth)
        {
            Shape shape;
            switch (kind)
            {
                case Record.String:
                    return reader.String("");
                case Record.SystemClass:
                case Record.Class:
                    shapes[id] = shape = ReadShape();
                    if (kind == Record.Class) Int();
                    return ReadObject(shape, depth);
                case Record.ClassWithId:
                    if (!shapes.TryGetValue(Int(), out shape)) throw Misfit("uses a class before describing it");
                    return ReadObject(shape, depth);
                case Record.PrimitiveArray:
                    return ReadArray(Int(), ReadPrimitive(), false, depth);
                case Record.ObjectArray:
                case Record.StringArray:
                    return ReadArray(Int(), null, kind == Record.StringArray, depth);
                case Record.Array:
                    return ReadShapedArray(depth);
                default:
                    throw Misfit("has a record of kind " + (int)kind + " where data is due");
            }
        }

        Primitive ReadSlot(int type)
        {
            if (type == PrimitiveType) return ReadPrimitive();
            if (type == PrimitiveArrayType) ReadPrimitive();
            if (type == SystemClassType || type == ClassType) reader.String("");
            if (type == ClassType) Int();
            return null;
        }

        Shape ReadShape()
        {
            string className = reader.String("");
            int count = reader.Claimed(Int(), 2, "");
            var shape = new Shape { ClassName = className, Names = new string[count], Slots = new Primitive[count] };
            for (int index = 0; index < count; index++) shape.Names[index] = reader.String("");
            int types = reader.Take(count, "");
            for (int index = 0; index < count; index++) shape.Slots[index] = ReadSlot(reader.Buffer[types + index]);
            return shape;
        }

        Group ReadObject(Shape shape, int depth)
        {
            var parts = new object[reader.Claimed(shape.Slots.Length, 1, "")];
            for (int index = 0; index < parts.Length; index++)
                parts[index] = shape.Slots[index] != null ? shape.Slots[index].Read(reader) : ReadRecord(Kind(), depth + 1);
            return new Group { Shape = shape, Parts = parts };
        }

        object ReadShapedArray(int depth)
        {
            int shape = reader.U8(""), rank = Int();
            if (rank < 1 || rank > 32) throw Misfit("has an array of " + rank + " dimensions");
            int[] lengths = reader.Block<int>(rank, 4, "");
            if (shape >= FirstShapeWithBounds) reader.Take(rank * 4, "");
            Primitive slot = ReadSlot(reader.U8(""));
            return ReadRows(lengths, 0, slot, depth, new int[1]);
        }

        /// <summary>An array of several dimensions becomes arrays within arrays. A run of nulls may span its rows.</summary>
        object ReadRows(int[] lengths, int dimension, Primitive slot, int depth, int[] nulls)
        {
            if (dimension == lengths.Length - 1) return ReadArray(lengths[dimension], slot, false, depth, nulls);
            object[] rows = Allocate(lengths[dimension], depth);
            for (int index = 0; index < rows.Length; index++) rows[index] = ReadRows(lengths, dimension + 1, slot, depth + 1, nulls);
            return new Group { Parts = rows };
        }

        object ReadArray(int count, Primitive slot, bool holdsStrings, int depth, int[] sharedNulls = null)
        {
            if (slot != null) return slot.ReadArray(reader, reader.Claimed(count, slot.LeastBytes, ""));
            object[] items = Allocate(count, depth);
            int nulls = sharedNulls?[0] ?? 0;
            for (int index = 0; index < count; index++)
            {
                if (nulls == 0)
                {
                    Record kind = Kind();
                    if (kind != Record.FewNulls && kind != Record.ManyNulls)
                    {
                        items[index] = ReadRecord(kind, depth + 1);
                        continue;
                    }
                    nulls = kind == Record.FewNulls ? reader.U8("") : Int();
                    if (nulls < 1 || sharedNulls == null && nulls > count - index) throw Misfit("has a run of nulls that does not fit its array");
                }
                nulls--;
            }
            if (sharedNulls != null) sharedNulls[0] = nulls;
            return new Group { Parts = items, HoldsStrings = holdsStrings };
        }

        object[] Allocate(int count, int depth)
        {
            if (count < 0) throw Misfit("has an array of negative length");
            allowance.Spend(count, depth);
            return new object[count];
        }

        static PacketException Misfit(string problem) => new PacketException("", problem);
    }
}
