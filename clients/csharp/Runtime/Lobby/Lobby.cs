using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Realmgate
{
    /// <summary>Asks the gateway in the background, and keeps the answers for the game's thread.</summary>
    sealed class Lobby : IDisposable
    {
        /// <summary>The server's own watchers hear of counts this often.</summary>
        const int WatchMs = 2000;

        readonly ClientSettings settings;
        readonly ConcurrentQueue<Action> answers = new ConcurrentQueue<Action>();
        readonly CancellationTokenSource lifetime = new CancellationTokenSource();

        public Lobby(ClientSettings settings)
        {
            this.settings = settings;
        }

        void Post(Action answer) => answers.Enqueue(answer);

        public bool Step()
        {
            if (answers.IsEmpty || !answers.TryDequeue(out Action answer)) return false;
            answer();
            return true;
        }

        /// <summary>Sees to it that a task does not outlive the client.</summary>
        Task<T> Track<T>(TaskCompletionSource<T> source)
        {
            CancellationTokenRegistration registration = lifetime.Token.Register(() => source.TrySetCanceled());
            source.Task.ContinueWith(task => registration.Dispose(), TaskContinuationOptions.ExecuteSynchronously);
            return source.Task;
        }

        public Task<ServerList> List() => Ask("lobby/servers", null, hosts => new ServerList(hosts));

        public Task<Guest> CreateGuest() => Ask("lobby/guests", "{}", guest => new Guest { Id = guest.Text("id"), Token = guest.Text("token") });

        public IDisposable Watch<T>(string path, Func<Dictionary<string, object>, T> read, Action<T> onList, Action<RefusedException> onLost)
        {
            var watch = CancellationTokenSource.CreateLinkedTokenSource(lifetime.Token);
            CancellationToken stop = watch.Token;
            Background.Start("watch", () => Follow(path, read, onList, onLost, stop));
            return new Subscription(() =>
            {
                watch.Cancel();
                watch.Dispose();
            });
        }

        public void Dispose() => lifetime.Cancel();

        void Follow<T>(string path, Func<Dictionary<string, object>, T> read, Action<T> onList, Action<RefusedException> onLost, CancellationToken stop)
        {
            var delivered = new SemaphoreSlim(0);
            // Waiting for delivery keeps lists from piling up while the game does not poll.
            Action<Action> tell = call =>
            {
                Post(() =>
                {
                    if (!stop.IsCancellationRequested) call();
                    delivered.Release();
                });
                delivered.Wait(stop);
            };
            string last = null;
            for (int failures = 0; ; Background.Sleep(WatchMs + Backoff.Delay(failures), stop))
            {
                try
                {
                    Dictionary<string, object> answer = Http.Ask(settings, path, null, settings.TimeoutMs, stop);
                    string text = JsonWriter.Write(answer);
                    T list = read(answer);
                    if (text != last || failures > 0) tell(() => onList(list));
                    last = text;
                    failures = 0;
                }
                catch (RefusedException cause)
                {
                    if (failures++ == 0) tell(() => onLost(cause));
                }
            }
        }

        /// <summary><c>read</c> runs on the game's thread.</summary>
        public Task<T> Ask<T>(string path, string body, Func<Dictionary<string, object>, T> read)
        {
            var source = new TaskCompletionSource<T>();
            Background.Start("lobby", () =>
            {
                try
                {
                    Dictionary<string, object> answer = Http.Ask(settings, path, body, settings.TimeoutMs, lifetime.Token);
                    Post(() => source.TrySetResult(read(answer)));
                }
                catch (RefusedException refusal)
                {
                    Post(() => source.TrySetException(refusal));
                }
            });
            return Track(source);
        }
    }
}
