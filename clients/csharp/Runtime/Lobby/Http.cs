using System;
using System.Collections.Generic;
using System.IO;
using System.Net;
using System.Text;
using System.Threading;

// HttpWebRequest is the one client that can check a certificate on every runtime, with no further assembly.
#pragma warning disable SYSLIB0014

namespace Realmgate
{
    static class Http
    {
        const int LargestAnswer = 16 * 1024 * 1024;

        /// <summary>A GET, or with a body a POST, of JSON. Whatever goes wrong is a <see cref="RefusedException"/>.</summary>
        public static Dictionary<string, object> Ask(ClientSettings settings, string path, string body, int timeoutMs, CancellationToken stop)
        {
            string origin = settings.Url.GetLeftPart(UriPartial.Authority);
            var check = new Trust.Check(settings.Trust, origin);
            using (var deadline = CancellationTokenSource.CreateLinkedTokenSource(stop))
            {
                try
                {
                    var request = (HttpWebRequest)WebRequest.Create(new Uri(settings.Url, path));
                    request.ServerCertificateValidationCallback = check.Accepts;
                    deadline.CancelAfter(timeoutMs);
                    using (deadline.Token.Register(request.Abort))
                    using (HttpWebResponse response = Send(request, body))
                        return AnswerOf(response);
                }
                catch (Exception error) when (!(error is RefusedException))
                {
                    stop.ThrowIfCancellationRequested();
                    throw check.Refusal ?? RefusedException.Unreachable(origin, deadline.IsCancellationRequested ? new TimeoutException("it did not answer in time") : error);
                }
            }
        }

        static HttpWebResponse Send(HttpWebRequest request, string body)
        {
            // A kept connection could be one that another client's certificate check had let through.
            request.KeepAlive = false;
            request.AllowAutoRedirect = false;
            // The game's own port cannot go through a web proxy either, and finding one can take seconds.
            request.Proxy = null;
            request.Accept = "application/json";
            request.ServicePoint.Expect100Continue = false;
            request.ServicePoint.UseNagleAlgorithm = false;
            // The default of two would make a list wait behind places in a queue.
            request.ServicePoint.ConnectionLimit = int.MaxValue;
            try
            {
                if (body == null) return (HttpWebResponse)request.GetResponse();
                byte[] bytes = Encoding.UTF8.GetBytes(body);
                request.Method = "POST";
                request.ContentType = "application/json";
                request.ContentLength = bytes.Length;
                using (Stream stream = request.GetRequestStream()) stream.Write(bytes, 0, bytes.Length);
                return (HttpWebResponse)request.GetResponse();
            }
            catch (WebException error) when (error.Response != null)
            {
                return (HttpWebResponse)error.Response;
            }
        }

        static Dictionary<string, object> AnswerOf(HttpWebResponse response)
        {
            int status = (int)response.StatusCode;
            if (response.ContentType?.Contains("json") != true) throw new IOException("it answered " + status + " without JSON");
            var body = new MemoryStream();
            var chunk = new byte[8192];
            Stream stream = response.GetResponseStream();
            for (int size; (size = stream.Read(chunk, 0, chunk.Length)) > 0;)
            {
                if (body.Length + size > LargestAnswer) throw new IOException("its answer is over 16 MiB");
                body.Write(chunk, 0, size);
            }
            Dictionary<string, object> answer = JsonReader.ReadObject(body.GetBuffer(), 0, (int)body.Length);
            return status < 300 ? answer : throw RefusedException.Of(status, answer);
        }
    }
}
