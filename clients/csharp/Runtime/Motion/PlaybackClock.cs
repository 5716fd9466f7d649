using System;

namespace Realmgate
{
    /// <summary>
    /// Gives the moment of the server's clock that should be drawn now. That is far enough in the past for the next frame to
    /// have arrived, so the delay is one tick and the link's jitter. It follows src/client/playback-clock.ts.
    /// </summary>
    sealed class PlaybackClock
    {
        /// <summary>How many frames' arrivals are kept.</summary>
        const int Window = 64;
        /// <summary>The share of frames that may come too late.</summary>
        const double LateShare = 0.03;
        /// <summary>Until the window has filled, the link is taken to have up to this much jitter that has not shown yet.</summary>
        const double UnseenJitterMs = 30;
        /// <summary>A frame that is later than this was in a stall, which no delay should hide.</summary>
        const double MostJitterMs = 250;
        const double MarginMs = 5, UsualTickMs = 50;
        /// <summary>The clock closes this share of its error in a second, and runs at most this much fast or slow.</summary>
        const double ClosingRate = 0.5, MostSkew = 0.1;
        /// <summary>Further behind than this, it skips ahead.</summary>
        const double MostBehindMs = 500;

        /// <summary>The latest values of one measure.</summary>
        sealed class Samples
        {
            /// <summary>The first <see cref="Count"/> are in use.</summary>
            public readonly double[] Sorted = new double[Window];
            public int Count;
            readonly double[] byAge = new double[Window];
            int oldest;

            public void Add(double value)
            {
                int at = 0;
                if (Count < Window) at = Count++;
                else while (Sorted[at] < byAge[oldest]) at++;
                for (; at > 0 && Sorted[at - 1] > value; at--) Sorted[at] = Sorted[at - 1];
                for (; at < Count - 1 && Sorted[at + 1] < value; at++) Sorted[at] = Sorted[at + 1];
                Sorted[at] = byAge[oldest] = value;
                oldest = (oldest + 1) % Window;
            }
        }

        /// <summary>A transit is the local time of a frame's arrival less the server's time.</summary>
        readonly Samples transits = new Samples(), tickLengths = new Samples();
        /// <summary>The local time less the drawn time: as it should be, and as it was at <see cref="askedAt"/>.</summary>
        double wantedOffset, offset = double.PositiveInfinity;
        double askedAt;

        /// <summary>How much later than the quickest frames the slow ones come, in milliseconds.</summary>
        public double Jitter { get; private set; }

        public void Arrived(double now, double time, double since)
        {
            transits.Add(now - time);
            // The first frame has no tick before it.
            if (transits.Count > 1) tickLengths.Add(time - since);
            double quickest = transits.Sorted[0], slow = transits.Sorted[(int)(transits.Count * (1 - LateShare))];
            Jitter = Math.Min(slow - quickest + UnseenJitterMs * (1 - (double)transits.Count / Window), MostJitterMs);
            double tickLength = tickLengths.Count > 0 ? tickLengths.Sorted[(tickLengths.Count - 1) / 2] : UsualTickMs;
            wantedOffset = quickest + Jitter + tickLength + MarginMs;
        }

        /// <summary>It never runs backwards.</summary>
        public double TimeAt(double now)
        {
            double error = wantedOffset - offset;
            double reach = Math.Abs(Math.Min(Math.Abs(error) * ClosingRate / 1000, MostSkew) * (now - askedAt));
            offset = error < -MostBehindMs ? wantedOffset : offset + Math.Max(-reach, Math.Min(error, reach));
            askedAt = now;
            return now - offset;
        }
    }
}
