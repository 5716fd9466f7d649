using System;
using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>One entity's steps that the server has yet to confirm, oldest first. It sends the newest in batches.</summary>
    sealed class UnconfirmedSteps
    {
        /// <summary>Steps are gathered for this long at most, and sent together.</summary>
        const double BatchMs = 40;

        sealed class Step
        {
            public readonly Pressed Pressed = new Pressed();
            public double TakenAt;
            public byte Wait;
        }

        public int Count { get; private set; }
        /// <summary>The number of the newest step. An entity's steps have no gaps, since a packet names only its last.</summary>
        public long LastNumber { get; private set; }
        /// <summary>Those from <see cref="Count"/> on are spare.</summary>
        readonly List<Step> steps = new List<Step>();
        readonly PacketWriter writer = new PacketWriter();
        readonly long entity;
        readonly Action<byte[], int> send;
        int unsent;

        public UnconfirmedSteps(long entity, long lastNumber, int capacity, Action<byte[], int> send)
        {
            this.entity = entity;
            this.send = send;
            LastNumber = lastNumber;
            while (steps.Count < capacity) steps.Add(new Step());
        }

        public Pressed this[int index] => steps[index].Pressed;

        public double OldestAge(double now) => Count > 0 ? now - steps[0].TakenAt : 0;

        /// <summary>Whether the oldest step has this number or an earlier one.</summary>
        public bool HasUpTo(long number) => Count > 0 && LastNumber - Count < number;

        public void Add(Pressed pressed, double now, byte wait)
        {
            if (Count == steps.Count) steps.Add(new Step());
            Step step = steps[Count++];
            step.Pressed.Set(pressed);
            step.TakenAt = now;
            step.Wait = wait;
            LastNumber++;
            unsent++;
        }

        /// <summary>The result is good until the next <see cref="Add"/>.</summary>
        public Pressed TakeOldest()
        {
            Step oldest = steps[0];
            steps.RemoveAt(0);
            steps.Add(oldest);
            unsent = Math.Min(unsent, --Count);
            return oldest.Pressed;
        }

        /// <summary>Sends the steps that wait, if their batch is due by that time.</summary>
        public void SendDue(double time)
        {
            if (unsent == 0 || time < steps[Count - unsent].TakenAt + BatchMs) return;
            while (unsent > 0)
            {
                int first = Count - unsent, count = 1;
                Pressed pressed = this[first];
                while (count < unsent && this[first + count].IsSameAs(pressed)) count++;
                unsent -= count;
                pressed.Type.Address.Open(writer, default(Recipient));
                writer.VarUInt(entity, "");
                writer.VarUInt(LastNumber - unsent, "");
                writer.U8((byte)count);
                writer.U8(steps[first].Wait);
                int at = writer.Reserve(pressed.Size);
                Buffer.BlockCopy(pressed.Bytes, 0, writer.Buffer, at, pressed.Size);
                pressed.Type.Address.Close(writer);
                send(writer.Buffer, writer.At);
            }
        }
    }
}
