using System;
using System.Collections.Generic;
using System.Globalization;
using System.Threading.Tasks;

namespace Realmgate
{
    /// <summary>One session's calls that wait for an answer. All of this runs on the game's thread.</summary>
    sealed class PendingCalls
    {
        /// <summary>An answer's body is the call's tag and subject, its id, and then its outcome.</summary>
        const int IdAt = Frame.DarkRiftHeader + 3;

        abstract class Pending
        {
            public string Name;
            public double Seconds, Deadline;
            public abstract void Settle(Frame answer, PacketReader reader);
            public abstract void Fail(DeclinedException declined);
        }

        sealed class Pending<TReply> : Pending
        {
            public readonly TaskCompletionSource<TReply> Source = new TaskCompletionSource<TReply>();
            public Call<TReply> Call;

            public override void Settle(Frame answer, PacketReader reader)
            {
                try
                {
                    Source.SetResult(Call.ReadAnswer(answer, reader));
                }
                catch (DeclinedException declined)
                {
                    Fail(declined);
                }
            }

            public override void Fail(DeclinedException declined) => Source.TrySetException(declined);
        }

        readonly Dictionary<int, Pending> byId = new Dictionary<int, Pending>();
        readonly PacketReader reader = new PacketReader();
        readonly CallClock clock;
        /// <summary>No call is due before this, so most polls look at none.</summary>
        double earliest = double.PositiveInfinity;

        public PendingCalls(CallClock clock)
        {
            this.clock = clock;
        }

        public Task<TReply> Add<TReply>(Call<TReply> call, int id, double seconds)
        {
            var pending = new Pending<TReply> { Call = call, Name = call.DeclaredName, Seconds = seconds, Deadline = clock.Seconds + seconds };
            byId[id] = pending;
            earliest = Math.Min(earliest, pending.Deadline);
            return pending.Source.Task;
        }

        /// <summary>Takes an answer. One that comes after its call has timed out is dropped.</summary>
        public void Settle(Frame answer)
        {
            if (answer.Length < IdAt + 4) return;
            reader.Reset(answer.Buffer, answer.Offset + IdAt, answer.BodyEnd);
            Take(reader.I32(""))?.Settle(answer, reader);
        }

        /// <summary>Fails the calls whose time is up, and says whether there were any.</summary>
        public bool Expire()
        {
            if (byId.Count == 0) return false;
            double now = clock.Seconds;
            if (now < earliest) return false;
            earliest = double.PositiveInfinity;
            var late = new List<int>();
            foreach (KeyValuePair<int, Pending> entry in byId)
            {
                if (entry.Value.Deadline <= now) late.Add(entry.Key);
                else earliest = Math.Min(earliest, entry.Value.Deadline);
            }
            Fail(late, "timeout", call => call.Name + " had no answer in " + call.Seconds.ToString(CultureInfo.InvariantCulture) + " s.");
            return late.Count > 0;
        }

        /// <summary>The session has ended, or never began.</summary>
        public void FailAll(bool wasSeated)
        {
            var all = new List<int>(byId.Keys);
            if (wasSeated) Fail(all, "dropped", call => "The session ended before " + call.Name + " was answered.");
            else Fail(all, "unavailable", call => call.Name + " was not sent, since the client got no seat.");
        }

        /// <summary>It goes by a list of ids, since the code that awaits one call may make or end others.</summary>
        void Fail(List<int> ids, string code, Func<Pending, string> message)
        {
            foreach (int id in ids)
            {
                Pending call = Take(id);
                call?.Fail(new DeclinedException(code, message(call)));
            }
        }

        Pending Take(int id) => byId.TryGetValue(id, out Pending pending) && byId.Remove(id) ? pending : null;
    }
}
