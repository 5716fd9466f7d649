using System;

namespace Realmgate
{
    /// <summary>One value of an input, as the bytes that the server will decode. It is filled again and again.</summary>
    sealed class Pressed
    {
        /// <summary>Null while it holds no value.</summary>
        public InputType Type;
        public byte[] Bytes = new byte[16];
        public int Size;

        /// <summary>A value that does not fit is a <see cref="PacketException"/> that names the field.</summary>
        public void Set(EntityInput input, PacketWriter writer)
        {
            try
            {
                writer.At = 0;
                input.WriteDeclared(writer);
            }
            catch (PacketException error)
            {
                error.Within(input.Declared.Name);
                throw;
            }
            Set(input.Declared, writer.Buffer, writer.At);
        }

        public void Set(Pressed other) => Set(other.Type, other.Bytes, other.Size);

        public bool IsSameAs(Pressed other)
        {
            if (Type != other.Type || Size != other.Size) return false;
            for (int index = 0; index < Size; index++)
                if (Bytes[index] != other.Bytes[index]) return false;
            return true;
        }

        void Set(InputType type, byte[] bytes, int size)
        {
            if (size > Bytes.Length) Bytes = new byte[size * 2];
            Buffer.BlockCopy(bytes, 0, Bytes, 0, size);
            Type = type;
            Size = size;
        }
    }
}
