using System;
using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>
    /// The client's own entity, ahead of the server: its copy with the steps that the server has yet to confirm. It follows
    /// src/client/prediction.ts, but keeps no state for each step: it takes a confirmed step once more, and so allocates nothing.
    /// </summary>
    sealed class Prediction
    {
        /// <summary>With a longer gap between two inputs, as while a scene loads, the time between them is not made up.</summary>
        const double LongestGapMs = 250;
        /// <summary>It predicts no further than this past what the server has confirmed.</summary>
        const double MostUnconfirmedMs = 1000;
        /// <summary>A step that the server never confirms, because a plugin dropped it, is given up after this.</summary>
        const double GiveUpMs = 5000;
        /// <summary>What is left of a correction shrinks to a third in this time.</summary>
        const double CorrectionMs = 100;

        public readonly UnconfirmedSteps Steps;
        readonly EntityType type;
        readonly EntityAccess access;
        /// <summary>The server's copy, and the entity after the confirmed steps. No two states share an array.</summary>
        readonly EntityCopy copy, confirmed;
        /// <summary>The entity after all steps, and room for the next such state.</summary>
        EntityCopy present, next;
        /// <summary>The fields that steps have changed. A change to any other is news, and no correction.</summary>
        readonly bool[] isSteered;
        /// <summary>The objects on which steps run. The game's own may have changed since.</summary>
        readonly Dictionary<InputType, EntityInput> inputs = new Dictionary<InputType, EntityInput>();
        readonly PacketReader reader = new PacketReader();
        /// <summary>The last step that was tried, and one that was pressed too briefly to have had a step yet.</summary>
        readonly Pressed lastPressed = new Pressed(), tap = new Pressed();
        bool isResting = true;
        /// <summary>When the latest step ends, and when the game last gave an input.</summary>
        double stepEnd = double.NegativeInfinity, lastInput = double.NegativeInfinity;
        /// <summary>By field: how far the latest step went, and what remains of corrections as of <see cref="correctedAt"/>.</summary>
        readonly double[] stride, errors;
        double correctedAt = double.NegativeInfinity;

        public Prediction(SeenEntity entity, UnconfirmedSteps steps)
        {
            Steps = steps;
            type = entity.Type.Declared;
            access = type.Access;
            copy = entity.Copy;
            Clone(confirmed = type.NewCopy(entity), copy);
            Clone(present = type.NewCopy(entity), copy);
            next = type.NewCopy(entity);
            isSteered = new bool[type.Fields.Length];
            stride = new double[type.Fields.Length];
            errors = new double[type.Fields.Length];
        }

        /// <summary>Takes the steps that are due by now.</summary>
        public void Press(Pressed pressed, double now, double jitter)
        {
            double stepMs = pressed.Type.StepMs, gap = now - lastInput;
            bool isNew = !pressed.IsSameAs(lastPressed);
            lastInput = now;
            if (gap > LongestGapMs + stepMs || isNew && isResting) stepEnd = now - stepMs / 2;
            if (isNew && stepEnd >= now && tap.Type == null) tap.Set(pressed);
            if (Steps.OldestAge(now) > GiveUpMs) Confirm(long.MaxValue, false, now);
            // The steps of one call leave together, so the server must also wait for as long as calls are apart.
            double frameMs = gap > LongestGapMs ? stepMs : gap;
            var wait = (byte)Math.Min(Math.Ceiling(jitter + frameMs), 0xff);
            for (; stepEnd < now; stepEnd += stepMs)
            {
                Step(tap.Type == null ? pressed : tap, now, wait);
                tap.Type = null;
            }
            // There is no timer, so a batch that would be late at the next frame leaves now.
            Steps.SendDue(now + frameMs);
        }

        /// <summary>
        /// Follows the server's copy, which holds the steps up to <c>last</c>, and takes the later ones again from there. It
        /// says whether the server disagrees with what was predicted.
        /// </summary>
        public bool Confirm(long last, bool isTeleport, double now)
        {
            while (Steps.HasUpTo(last)) Run(Steps.TakeOldest(), confirmed);
            bool isCorrected = false;
            for (int field = 0; field < isSteered.Length; field++)
            {
                bool agrees = isSteered[field] && access.IsSame(confirmed, copy, field, true);
                isCorrected |= isSteered[field] && !agrees;
                // The server counts exactly and sends rounded. Ours is the better number while they agree, unless it is a float.
                if (!agrees || type.Fields[field].Has(FieldTraits.HoldsFloat)) access.Clone(confirmed, copy, field);
            }
            Clone(next, confirmed);
            for (int index = 0; index < Steps.Count; index++) Run(Steps[index], next);

            double left = ErrorLeft(now);
            foreach (int field in type.SmoothFields) errors[field] = isTeleport ? 0 : Difference(field, next, present) + left * errors[field];
            correctedAt = now;
            TakeNext();
            return isCorrected && !isTeleport;
        }

        public void Draw(double now, EntityCopy into)
        {
            access.Share(into, present);
            double untaken = Math.Min(Math.Max((stepEnd - now) / (lastPressed.Type?.StepMs ?? 1), 0), 1), left = ErrorLeft(now);
            foreach (int field in type.SmoothFields)
                access.SetNumber(into, field, access.GetNumber(present, field) - untaken * stride[field] + left * errors[field]);
        }

        void Step(Pressed pressed, double now, byte wait)
        {
            Array.Clear(stride, 0, stride.Length);
            // The link has stalled. Going on would only make for a long way back.
            if ((Steps.Count + 1) * pressed.Type.StepMs > MostUnconfirmedMs + 1) return;
            Clone(next, present);
            Run(pressed, next);
            bool isRepeat = pressed.IsSameAs(lastPressed);
            lastPressed.Set(pressed);
            isResting = true;
            for (int field = 0; field < isSteered.Length; field++)
            {
                if (access.IsSame(present, next, field, false)) continue;
                isSteered[field] = true;
                isResting = false;
            }
            // A player who stands still sends nothing.
            if (isResting && isRepeat) return;

            foreach (int field in type.SmoothFields) stride[field] = Difference(field, present, next);
            Steps.Add(pressed, now, wait);
            TakeNext();
        }

        void Run(Pressed pressed, EntityCopy state)
        {
            if (!inputs.TryGetValue(pressed.Type, out EntityInput input)) inputs[pressed.Type] = input = pressed.Type.NewInput();
            reader.Reset(pressed.Bytes, 0, pressed.Size);
            input.ReadDeclared(reader);
            input.StepDeclared(state);
        }

        void TakeNext()
        {
            EntityCopy before = present;
            present = next;
            next = before;
        }

        void Clone(EntityCopy into, EntityCopy from)
        {
            for (int field = 0; field < type.Fields.Length; field++) access.Clone(into, from, field);
        }

        double Difference(int field, EntityCopy from, EntityCopy to)
        {
            double difference = type.Fields[field].Difference(access.GetNumber(from, field), access.GetNumber(to, field));
            return double.IsNaN(difference) ? 0 : difference;
        }

        double ErrorLeft(double now)
        {
            double left = Math.Exp((correctedAt - now) / CorrectionMs);
            return left < 0.001 ? 0 : left;
        }
    }
}
