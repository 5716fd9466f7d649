using System;

namespace Realmgate
{
    /// <summary>A login to an account.</summary>
    public sealed class AccountLogin
    {
        public string Id { get; internal set; }
        /// <summary>As it was registered.</summary>
        public string Name { get; internal set; }
        /// <summary>Serves for joins until it expires, or the password changes. Keep this, and not the password.</summary>
        public string Token { get; internal set; }
        public DateTimeOffset Expires { get; internal set; }
    }
}
