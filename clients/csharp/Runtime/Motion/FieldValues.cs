using System;
using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>Compares and clones the values of a steered entity's fields, for generated code.</summary>
    public static class FieldValues
    {
        // With `isRounded`, two numbers are the same if the wire's rounding explains their difference: once where ours
        // began, and once in theirs.

        public static bool SameQuantized(double ours, double theirs, double step, bool isRounded) =>
            ours.Equals(theirs) || isRounded && Math.Abs(theirs - ours) <= step * 1.001;

        public static bool SameAngle(double ours, double theirs, bool isRounded) =>
            ours.Equals(theirs) || isRounded && Math.Abs(Steps.TurnBetween(ours, theirs)) <= Math.PI / 0x7fff;

        public static bool SameFloat(double ours, double theirs, bool isRounded) =>
            ours.Equals(theirs) || isRounded && Math.Abs(theirs - ours) <= 1e-4 + Math.Abs(theirs) * 1e-6;

        /// <summary>A float is also rounded at each of our steps, where the server counts in doubles.</summary>
        public static bool SameFloat(float ours, float theirs, bool isRounded) =>
            ours.Equals(theirs) || isRounded && Math.Abs(theirs - ours) <= 1e-4 + Math.Abs(theirs) * 4e-6;

        public static bool SameArray<T>(T[] ours, T[] theirs, bool isRounded, Func<T, T, bool, bool> isSame)
        {
            if (ours == null || theirs == null || ours.Length != theirs.Length) return ours == theirs;
            for (int index = 0; index < ours.Length; index++)
                if (!isSame(ours[index], theirs[index], isRounded)) return false;
            return true;
        }

        public static bool SameMap<TKey, T>(Dictionary<TKey, T> ours, Dictionary<TKey, T> theirs, bool isRounded, Func<T, T, bool, bool> isSame)
        {
            if (ours == null || theirs == null || ours.Count != theirs.Count) return ours == theirs;
            foreach (KeyValuePair<TKey, T> entry in ours)
                if (!theirs.TryGetValue(entry.Key, out T value) || !isSame(entry.Value, value, isRounded)) return false;
            return true;
        }

        /// <summary>It fills the old array again if that has the right length.</summary>
        public static T[] CloneArray<T>(T[] old, T[] from, Func<T, T, T> clone)
        {
            if (from == null) return null;
            T[] into = old != from && old?.Length == from.Length ? old : new T[from.Length];
            for (int index = 0; index < from.Length; index++) into[index] = clone(into[index], from[index]);
            return into;
        }

        /// <summary>It fills the old map again if that has the right keys.</summary>
        public static Dictionary<TKey, T> CloneMap<TKey, T>(Dictionary<TKey, T> old, Dictionary<TKey, T> from, Func<T, T, T> clone)
        {
            if (from == null) return null;
            bool canReuse = old != from && old?.Count == from.Count;
            foreach (KeyValuePair<TKey, T> entry in from) canReuse = canReuse && old.ContainsKey(entry.Key);
            Dictionary<TKey, T> into = canReuse ? old : new Dictionary<TKey, T>(from.Count);
            foreach (KeyValuePair<TKey, T> entry in from) into[entry.Key] = clone(canReuse ? old[entry.Key] : default(T), entry.Value);
            return into;
        }

        /// <summary>The nearest whole number in a range, for a position that is declared as one.</summary>
        public static double Whole(double value, double least, double most) => Math.Max(least, Math.Min(Steps.Round(value), most));
    }
}
