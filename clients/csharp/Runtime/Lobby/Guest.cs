namespace Realmgate
{
    /// <summary>An identity that needs no account.</summary>
    public sealed class Guest
    {
        public string Id { get; internal set; }
        /// <summary>Whoever has this is the player, and without it the player is lost.</summary>
        public string Token { get; internal set; }
    }
}
