using System;

namespace Realmgate
{
    /// <summary>Which side sends a packet.</summary>
    public enum SentBy
    {
        Either,
        Server,
        Client,
    }

    /// <summary>A declared packet. Each generated class has one as its <c>Packet</c>.</summary>
    public abstract class PacketType
    {
        public readonly string Name;
        public readonly PacketAddress Address;
        public readonly SentBy SentBy;

        internal PacketType(string name, PacketAddress address, SentBy sentBy)
        {
            Name = name;
            Address = address;
            SentBy = sentBy;
        }

        /// <summary>The value of a frame that has this address, or null and the reason.</summary>
        internal abstract Packet Read(Frame frame, PacketReader reader, bool explain, out PacketException misfit);
    }

    /// <summary>One whole layout of a packet's body.</summary>
    public sealed class Layout<T>
    {
        internal readonly string Variant;
        internal readonly int Version;
        internal readonly Func<PacketReader, bool> Screen;
        internal readonly Func<PacketReader, T> Read;

        /// <param name="variant">Its declared name, or null.</param>
        /// <param name="version">Of a DarkRift body: 0 for a BinaryFormatter stream, else 1.</param>
        /// <param name="screen">A quick test by size and fixed bytes, which spares most misfits an exception.</param>
        /// <param name="read">Reads every field.</param>
        public Layout(string variant, int version, Func<PacketReader, bool> screen, Func<PacketReader, T> read)
        {
            Variant = variant;
            Version = version;
            Screen = screen;
            Read = read;
        }
    }

    /// <summary>A declared packet whose values are of the class <typeparamref name="T"/>.</summary>
    public sealed class PacketType<T> : PacketType where T : Packet
    {
        readonly Layout<T>[] layouts;

        public PacketType(string name, PacketAddress address, SentBy sentBy, params Layout<T>[] layouts)
            : base(name, address, sentBy)
        {
            this.layouts = layouts;
        }

        /// <summary>The value of one whole frame, or a <see cref="PacketException"/>. It shares no memory with the frame.</summary>
        public T Decode(byte[] frame) => Decode(Frame.Of(Address.Framing, frame));

        public T Decode(Frame frame)
        {
            if (!Address.Marks(frame)) throw new PacketException(Name, "has " + Address + ", which the frame does not");
            PacketException misfit;
            PacketReader reader = PacketReader.OfThisThread;
            Packet value = Read(frame, reader, false, out misfit) ?? Read(frame, reader, true, out misfit);
            if (value == null) throw misfit;
            return (T)value;
        }

        internal override Packet Read(Frame frame, PacketReader reader, bool explain, out PacketException misfit)
        {
            int start = Address.BodyAt(frame), end = frame.BodyEnd, furthest = -1;
            misfit = null;
            foreach (Layout<T> layout in layouts)
            {
                reader.Reset(frame.Buffer, start, end);
                // An empty body is "no data" in either version.
                bool isOtherVersion = frame.Framing == Framing.DarkRift && frame.Version != layout.Version && start < end;
                if (!explain && (isOtherVersion || !layout.Screen(reader))) continue;
                try
                {
                    if (isOtherVersion) throw new PacketException("", "has a version-" + layout.Version + " body, but the frame has version " + frame.Version);
                    T value = layout.Read(reader);
                    if (reader.Left == 0) return value;
                    throw new PacketException("", "has " + PacketException.Bytes(reader.Left) + " left over after its last field");
                }
                catch (PacketException error)
                {
                    if (reader.At <= furthest) continue;
                    furthest = reader.At;
                    misfit = error;
                    error.Within(layout.Variant == null ? Name : Name + " (" + layout.Variant + ")");
                }
            }
            return null;
        }
    }
}
