namespace Realmgate
{
    /// <summary>How a channel's bytes divide into frames: its <c>protocol</c>.</summary>
    public enum Framing
    {
        DarkRift,
        Feather,
    }
}
