using System;

namespace Realmgate
{
    /// <summary>An error with a stable code and a message that names the cause.</summary>
    public class RealmgateException : Exception
    {
        public RealmgateException(string code, string message, Exception cause = null) : base(message, cause)
        {
            Code = code;
        }

        /// <summary>One of <c>packet</c>, <c>invalid</c>, <c>forbidden</c>, <c>limit</c> and <c>unavailable</c>. A <see cref="DeclinedException"/> has others too.</summary>
        public string Code { get; }
    }
}
