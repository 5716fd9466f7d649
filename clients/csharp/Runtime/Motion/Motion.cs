using System;
using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>
    /// Where one session's entities are drawn: its own ahead of the server, and the others a little behind. It follows
    /// src/client/motion.ts.
    /// </summary>
    sealed class Motion
    {
        /// <summary>The entities whose prediction the last frame showed to be wrong.</summary>
        public readonly List<SeenEntity> Corrected = new List<SeenEntity>(1);
        readonly List<SeenEntity> steered = new List<SeenEntity>();
        readonly PlaybackClock playback = new PlaybackClock();
        readonly Pressed pressed = new Pressed();
        readonly PacketWriter writer = new PacketWriter();
        readonly byte[] timeFrame = ClientProtocol.CountFrame(ClientProtocol.DrawnTimeSubject);
        readonly Func<double> clock;
        readonly Action<byte[], int> send;
        readonly Action<Exception> onThrow;
        /// <summary>The server's time in the latest frame, and the one that the server was last told.</summary>
        long latestTime, toldTime = -1;
        double? drawnTime;
        bool serverRewinds;
        /// <summary>A new prediction's steps come after all that were given up, since the server may yet confirm those.</summary>
        long lastForgottenStep;

        public Motion(Func<double> clock, Action<byte[], int> send, Action<Exception> onThrow)
        {
            this.clock = clock;
            this.send = send;
            this.onThrow = onThrow;
        }

        public void Follow(EntityUpdate update)
        {
            double now = clock();
            playback.Arrived(now, update.Time, update.Since);
            latestTime = update.Time;
            serverRewinds |= update.Rewinds;
            foreach (SeenEntity entity in update.Changed) entity.Track?.Add(update.Time, update.Since, entity.JumpedIn == update.Number);
            Corrected.Clear();
            for (int index = 0; index < steered.Count; index++)
            {
                SeenEntity entity = steered[index];
                if (entity.IsOwn && entity.Copy != null) Confirm(entity, update, now);
                else Forget(index--);
            }
        }

        public EntityCopy Draw(SeenEntity entity)
        {
            double now = clock();
            drawnTime = playback.TimeAt(now);
            EntityType type = entity.Type.Declared;
            EntityCopy drawn = entity.Drawn ?? (entity.Drawn = type.NewCopy(entity));
            drawn.IsMine = entity.IsOwn;
            if (entity.Prediction != null) entity.Prediction.Draw(now, drawn);
            else (entity.Track ?? (entity.Track = new Track(type, entity.Copy, latestTime))).Draw(drawnTime.Value, drawn);
            return drawn;
        }

        public void Steer(SeenEntity entity, EntityInput input)
        {
            pressed.Set(input, writer);
            if (entity.Prediction == null)
            {
                entity.Track = null;
                entity.Prediction = new Prediction(entity, new UnconfirmedSteps(entity.Id, lastForgottenStep, pressed.Type.Rate, send));
                steered.Add(entity);
            }
            entity.Prediction.Press(pressed, clock(), playback.Jitter);
        }

        /// <summary>Sends the last steps of a game that has stopped giving input.</summary>
        public void SendDue()
        {
            foreach (SeenEntity entity in steered) entity.Prediction.Steps.SendDue(clock());
        }

        /// <summary>Sends what the game's next frame may depend on: the steps that wait, and the time on the player's screen.</summary>
        public void BeforeSend()
        {
            foreach (SeenEntity entity in steered) entity.Prediction.Steps.SendDue(double.PositiveInfinity);
            var time = (long)Math.Max(0, Steps.Round(drawnTime ?? latestTime));
            if (!serverRewinds || time == toldTime) return;
            ClientProtocol.SetCount(timeFrame, toldTime = time);
            send(timeFrame, timeFrame.Length);
        }

        void Confirm(SeenEntity entity, EntityUpdate update, double now)
        {
            if (!update.Stepped.TryGetValue(entity.Id, out long last) && !update.Changed.Contains(entity)) return;
            try
            {
                if (entity.Prediction.Confirm(last, entity.JumpedIn == update.Number, now)) Corrected.Add(entity);
            }
            catch (Exception error)
            {
                // The game's step has thrown, which must not keep the frame from its handlers.
                onThrow(error);
            }
        }

        void Forget(int index)
        {
            lastForgottenStep = Math.Max(lastForgottenStep, steered[index].Prediction.Steps.LastNumber);
            steered[index].Prediction = null;
            steered.RemoveAt(index);
        }
    }
}
