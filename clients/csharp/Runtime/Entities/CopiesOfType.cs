using System;
using System.Collections.Generic;

namespace Realmgate
{
    enum EntityEvent
    {
        Enter,
        Change,
        Correct,
        Leave,
    }

    /// <summary>The copies of one declared type, and the game's handlers for them.</summary>
    abstract class CopiesOfType
    {
        public EntityType Type;

        public abstract void Add(EntityCopy copy);
        /// <summary>The lists keep it until <see cref="Refresh"/>, so that many leave in one pass.</summary>
        public abstract void Remove(EntityCopy copy);
        public abstract void Refresh(bool hasOwnerChanges);
        public abstract void RemoveAll(List<LeftEntity> left);
        /// <summary>Runs the handlers that were there before the update with this number.</summary>
        public abstract void Tell(EntityEvent what, EntityCopy copy, LeaveReason reason, long update);
    }

    sealed class CopiesOfType<T> : CopiesOfType where T : EntityCopy
    {
        public sealed class Handlers
        {
            public Action<T> Enter, Change, Correct;
            public Action<T, LeaveReason> Leave;
            /// <summary>The number of the last update before they were added.</summary>
            public long AddedAfter;
        }

        public readonly EntityList<T> All = new EntityList<T>(), Mine = new EntityList<T>();
        public readonly Dictionary<long, T> ById = new Dictionary<long, T>();
        readonly Func<bool> isDisposed;
        readonly Action<Exception> onThrow;
        readonly Predicate<T> hasLeft;
        /// <summary>Replaced and never changed, so a handler may add or remove others.</summary>
        List<Handlers> handlers = new List<Handlers>();
        bool hasLost;

        public CopiesOfType(EntityType<T> type, Func<bool> isDisposed, Action<Exception> onThrow)
        {
            Type = type;
            this.isDisposed = isDisposed;
            this.onThrow = onThrow;
            hasLeft = copy => !ById.TryGetValue(copy.Id, out T present) || present != copy;
        }

        public IDisposable Subscribe(Handlers added)
        {
            handlers = new List<Handlers>(handlers) { added };
            foreach (T copy in All.Items.ToArray()) Run(added, EntityEvent.Enter, copy, default(LeaveReason));
            return new Subscription(() =>
            {
                added.AddedAfter = long.MaxValue;
                handlers = handlers.FindAll(other => other != added);
            });
        }

        public override void Add(EntityCopy copy)
        {
            var typed = (T)copy;
            ById[copy.Id] = typed;
            All.Items.Add(typed);
            if (copy.IsMine) Mine.Items.Add(typed);
        }

        public override void Remove(EntityCopy copy) => hasLost |= ById.Remove(copy.Id);

        public override void Refresh(bool hasOwnerChanges)
        {
            if (!hasLost && !hasOwnerChanges) return;
            hasLost = false;
            All.Items.RemoveAll(hasLeft);
            Mine.Items.Clear();
            foreach (T copy in All)
                if (copy.IsMine) Mine.Items.Add(copy);
        }

        public override void RemoveAll(List<LeftEntity> left)
        {
            foreach (T copy in All)
            {
                left.Add(new LeftEntity { Type = Type, Copy = copy, Reason = LeaveReason.Closed });
                copy.seenAs.Copy = null;
            }
            All.Items.Clear();
            Mine.Items.Clear();
            ById.Clear();
        }

        public override void Tell(EntityEvent what, EntityCopy copy, LeaveReason reason, long update)
        {
            foreach (Handlers one in handlers)
                if (one.AddedAfter < update) Run(one, what, (T)copy, reason);
        }

        void Run(Handlers one, EntityEvent what, T copy, LeaveReason reason)
        {
            if (isDisposed()) return;
            try
            {
                if (what == EntityEvent.Leave) one.Leave?.Invoke(copy, reason);
                else (what == EntityEvent.Enter ? one.Enter : what == EntityEvent.Change ? one.Change : one.Correct)?.Invoke(copy);
            }
            catch (Exception error)
            {
                onThrow(error);
            }
        }
    }
}
