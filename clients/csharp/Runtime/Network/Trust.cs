using System;
using System.Net.Security;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using System.Text.RegularExpressions;

namespace Realmgate
{
    /// <summary>Which certificates to accept: the pinned ones, or else those that the system trusts for the name.</summary>
    sealed class Trust
    {
        readonly string[] pins;

        public Trust(string[] pinned)
        {
            pins = Array.ConvertAll(pinned ?? new string[0], pin =>
            {
                // As OpenSSL, Node and browsers show them.
                string hex = Regex.Replace(pin ?? "", @"^.*=|[\s:]", "").ToUpperInvariant();
                if (Regex.IsMatch(hex, "^[0-9A-F]{64}$")) return hex;
                throw new RealmgateException("invalid", "A pinned certificate is a SHA-256 fingerprint of 64 hex digits, not \"" + pin + "\".");
            });
        }

        /// <summary>One handshake's check. It keeps its reason, which the runtimes would bury.</summary>
        public sealed class Check
        {
            public RefusedException Refusal;
            readonly Trust trust;
            readonly string place;

            public Check(Trust trust, string place)
            {
                this.trust = trust;
                this.place = place;
            }

            public bool Accepts(object sender, X509Certificate certificate, X509Chain chain, SslPolicyErrors errors)
            {
                bool isPinned = trust.pins.Length > 0;
                if (isPinned ? certificate != null && Array.IndexOf(trust.pins, FingerprintOf(certificate)) >= 0 : errors == SslPolicyErrors.None) return true;
                string fault =
                    isPinned ? "is not a pinned one" :
                    errors == SslPolicyErrors.RemoteCertificateNameMismatch ? "is for another name" : "is not one that this system trusts";
                Refusal = new RefusedException("unavailable", "The certificate of " + place + " " + fault + ".");
                return false;
            }

            static string FingerprintOf(X509Certificate certificate)
            {
                using (SHA256 sha = SHA256.Create()) return BitConverter.ToString(sha.ComputeHash(certificate.GetRawCertData())).Replace("-", "");
            }
        }
    }
}
