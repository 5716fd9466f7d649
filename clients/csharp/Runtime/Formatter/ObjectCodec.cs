namespace Realmgate
{
    /// <summary>
    /// Version-0 DarkRift bodies, for generated code. A stream is read by its structure, and nothing that it names is
    /// loaded or run. .NET's own formatter, which would let another player run code here, is never used.
    /// </summary>
    public static class ObjectCodec
    {
        /// <summary>Reads any stream as plain data, and an empty body as null.</summary>
        public static object Read(PacketReader reader, string field)
        {
            int size = reader.Left;
            if (size == 0) return null;
            try
            {
                var records = new RecordReader(reader, new Allowance(size));
                object root = records.Read();
                return new PlainData(records.Objects, new Allowance(size)).Of(root, 0);
            }
            catch (PacketException error)
            {
                error.Within(field);
                throw;
            }
        }

        /// <summary>Reads a stream that must hold a <typeparamref name="T"/>.</summary>
        public static T Read<T>(PacketReader reader, string field)
        {
            object value = Read(reader, field);
            if (value?.GetType() == typeof(T)) return (T)value;
            throw new PacketException(field, "must hold " + typeof(T) + ", not " + (value?.GetType().ToString() ?? "null"));
        }

        public static void Write(PacketWriter writer, object value, string field)
        {
            try
            {
                RecordWriter.Write(writer, value);
            }
            catch (PacketException error)
            {
                error.Within(field);
                throw;
            }
        }
    }
}
