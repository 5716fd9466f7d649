using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>One entity's smooth fields over the last moments. It follows src/packets/entities/track.ts.</summary>
    sealed class Track
    {
        /// <summary>Longer than the longest delay of the clock.</summary>
        const double KeptMs = 2000;
        /// <summary>Enough for that time at 20 ticks a second.</summary>
        const int UsualSamples = 44;

        readonly EntityType type;
        readonly EntityCopy copy;
        readonly int width;
        /// <summary>For each sample, oldest first: its time, whether it is a teleport, and its values.</summary>
        readonly List<double> samples;

        public Track(EntityType type, EntityCopy copy, double time)
        {
            this.type = type;
            this.copy = copy;
            width = 2 + type.SmoothFields.Length;
            samples = new List<double>(UsualSamples * width);
            Push(time, false);
        }

        /// <summary>
        /// Notes the copy's values. <c>since</c> is the tick before, until which the entity stood still. So one that starts
        /// does not creep or lurch.
        /// </summary>
        public void Add(double time, double since, bool isTeleport)
        {
            int last = samples.Count - width, stale = 0;
            if (samples[last] < since)
            {
                samples.Add(since);
                samples.Add(0);
                for (int index = 2; index < width; index++) samples.Add(samples[last + index]);
            }
            Push(time, isTeleport);
            while (samples[stale + width] <= time - KeptMs) stale += width;
            samples.RemoveRange(0, stale);
        }

        /// <summary>Outside the samples it holds still, so it never overshoots.</summary>
        public void Draw(double time, EntityCopy into)
        {
            type.Access.Share(into, copy);
            int from = samples.Count - width;
            while (from > 0 && samples[from] > time) from -= width;
            int to = from + width;
            double start = samples[from];
            double share = to < samples.Count && samples[to + 1] == 0 && time > start ? (time - start) / (samples[to] - start) : 0;
            for (int index = 2; index < width; index++)
            {
                int field = type.SmoothFields[index - 2];
                double value = samples[from + index];
                if (share > 0) value += share * type.Fields[field].Difference(value, samples[to + index]);
                if (!double.IsNaN(value)) type.Access.SetNumber(into, field, value);
            }
        }

        void Push(double time, bool isTeleport)
        {
            samples.Add(time);
            samples.Add(isTeleport ? 1 : 0);
            // NaN stands for a private field of an entity that is someone else's.
            foreach (int field in type.SmoothFields)
                samples.Add(type.Fields[field].Has(FieldTraits.Private) && !copy.IsMine ? double.NaN : type.Access.GetNumber(copy, field));
        }
    }
}
