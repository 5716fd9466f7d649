using System;
using System.Globalization;
using System.Threading.Tasks;
using Fields = System.Collections.Generic.Dictionary<string, object>;

namespace Realmgate
{
    public sealed partial class RealmgateClient
    {
        /// <summary>Who the player is, sent with every join. It starts as <see cref="ClientOptions.Token"/>.</summary>
        public string Token
        {
            get { return settings.Token; }
            set { settings.Token = value; }
        }

        /// <summary>Makes an account and logs in to it. If <see cref="Token"/> is a guest's, the account keeps that guest's progress.</summary>
        public Task<AccountLogin> Register(string name, string password)
        {
            string guest = Token?.StartsWith("guest:", StringComparison.Ordinal) == true ? Token : null;
            return AskAccounts("register", new Fields { ["name"] = name, ["password"] = password, ["guest"] = guest }, TakeLogin);
        }

        /// <summary>Logs in to an account, and sets <see cref="Token"/>.</summary>
        public Task<AccountLogin> LogIn(string name, string password) =>
            AskAccounts("login", new Fields { ["name"] = name, ["password"] = password }, TakeLogin);

        /// <summary>Ends the account's other logins, and replaces <see cref="Token"/>. This client's session goes on.</summary>
        public Task<AccountLogin> ChangePassword(string password, string newPassword) =>
            AskAccounts("password", new Fields { ["token"] = Token ?? "", ["password"] = password, ["new_password"] = newPassword }, TakeLogin);

        /// <summary>Gives a guest's progress to the account or identity in <see cref="Token"/>, which must not have played yet.</summary>
        public Task LinkGuest(string guestToken) =>
            AskAccounts("link", new Fields { ["token"] = Token ?? "", ["guest"] = guestToken }, answer => answer);

        Task<T> AskAccounts<T>(string path, Fields request, Func<Fields, T> read) =>
            Usable().lobby.Ask("lobby/accounts/" + path, JsonWriter.Write(request), read);

        AccountLogin TakeLogin(Fields answer)
        {
            DateTimeOffset.TryParse(answer.Text("expires"), CultureInfo.InvariantCulture, DateTimeStyles.None, out DateTimeOffset expires);
            Token = answer.Text("token");
            return new AccountLogin { Id = answer.Text("id"), Name = answer.Text("name"), Token = Token, Expires = expires };
        }
    }
}
