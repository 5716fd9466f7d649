using System;

namespace Realmgate
{
    /// <summary>The value of a packet. <c>realmgate packets csharp</c> generates one class a packet.</summary>
    public abstract class Packet
    {
        [ThreadStatic] static PacketWriter scratch;

        protected abstract PacketType Declaration { get; }

        protected abstract void Write(PacketWriter writer);

        internal PacketType Declared => Declaration;

        /// <summary>A whole frame. A value that does not fit is a <see cref="PacketException"/> that names the field.</summary>
        public byte[] Encode(Recipient to = default(Recipient)) => Draft(scratch ?? (scratch = new PacketWriter()), to).ToArray();

        /// <summary>The frame, in the writer's own memory.</summary>
        internal Frame Draft(PacketWriter writer, Recipient to)
        {
            PacketType type = Declaration;
            PacketAddress address = type.Address;
            try
            {
                if (address.Framing == Framing.Feather && !to.IsServer)
                    throw new PacketException("", "is a Feather packet, which can only go to the server");
                address.Open(writer, to);
                Write(writer);
                address.Close(writer);
            }
            catch (PacketException error)
            {
                error.Within(type.Name);
                throw;
            }
            return new Frame(address.Framing, writer.Buffer, 0, writer.At);
        }
    }
}
