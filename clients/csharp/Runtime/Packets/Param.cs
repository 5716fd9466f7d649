using System.Globalization;

namespace Realmgate
{
    /// <summary>A format's parameter that holds either a number or text. Assign it one of them.</summary>
    public struct Param
    {
        public long Number { get; private set; }

        /// <summary>Null if it holds a number.</summary>
        public string Text { get; private set; }

        public static implicit operator Param(long number) => new Param { Number = number };

        public static implicit operator Param(string text) =>
            new Param { Text = text ?? throw new PacketException("A parameter", "must be a number or text, not null") };

        public override string ToString() => Text ?? Number.ToString(CultureInfo.InvariantCulture);
    }
}
