using System.Collections;
using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>Copies in the order in which they entered. <c>Poll</c> keeps it up to date, and a <c>foreach</c> allocates nothing.</summary>
    public sealed class EntityList<T> : IReadOnlyList<T> where T : EntityCopy
    {
        internal readonly List<T> Items = new List<T>();

        internal EntityList() { }

        public int Count => Items.Count;

        public T this[int index] => Items[index];

        public List<T>.Enumerator GetEnumerator() => Items.GetEnumerator();

        IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }
}
