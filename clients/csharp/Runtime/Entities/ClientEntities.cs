using System;
using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>The entities that the server lets this client see. Handlers and lists stay in place from one session to the next.</summary>
    public sealed class ClientEntities
    {
        /// <summary>By the type's number.</summary>
        readonly Dictionary<int, CopiesOfType> declared = new Dictionary<int, CopiesOfType>();
        /// <summary>They wait for <c>Poll</c>, since they arise in the middle of a frame or in a call of the game's.</summary>
        readonly Queue<Exception> errors = new Queue<Exception>();
        readonly Func<bool> isDisposed;
        readonly Action<Exception> onError, onThrow;
        /// <summary>Null from a frame of junk until the session has ended.</summary>
        EntityDecoder decoder;
        long updates;

        internal ClientEntities(Func<bool> isDisposed, Action<Exception> onError, Action<Exception> onThrow)
        {
            this.isDisposed = isDisposed;
            this.onError = onError;
            this.onThrow = onThrow;
            decoder = new EntityDecoder(Resolve);
            Begin(null);
        }

        /// <summary>The milliseconds by which entities are drawn and steered, at the pace of real time. Set it before joining.</summary>
        public Func<double> Clock { get; set; } = () => Background.Now;

        internal Motion Motion { get; private set; }

        /// <summary>
        /// Adds handlers, until the result is disposed. <c>enter</c> also runs at once for the copies that are here already.
        /// <c>correct</c> runs when the server disagrees with what was predicted for an entity that this client steers.
        /// </summary>
        public IDisposable On<T>(EntityType<T> type, Action<T> enter = null, Action<T> change = null, Action<T, LeaveReason> leave = null, Action<T> correct = null) where T : EntityCopy =>
            CopiesOf(type).Subscribe(new CopiesOfType<T>.Handlers { Enter = enter, Change = change, Leave = leave, Correct = correct, AddedAfter = updates });

        public EntityList<T> All<T>(EntityType<T> type) where T : EntityCopy => CopiesOf(type).All;

        /// <summary>Those that this client owns.</summary>
        public EntityList<T> Mine<T>(EntityType<T> type) where T : EntityCopy => CopiesOf(type).Mine;

        /// <summary>Null if the client sees no such entity.</summary>
        public T Get<T>(EntityType<T> type, long id) where T : EntityCopy => CopiesOf(type).ById.TryGetValue(id, out T copy) ? copy : null;

        /// <summary>
        /// An entity as it should be drawn now: smoothly and a little in the past, or predicted if this client steers it.
        /// The result is a second object, which each call for that entity fills again. One that has left is given as it is.
        /// </summary>
        public T Drawn<T>(T entity) where T : EntityCopy
        {
            if (entity == null) throw new ArgumentNullException(nameof(entity));
            return entity.seenAs?.Copy == null ? entity : (T)Motion.Draw(entity.seenAs);
        }

        /// <summary>Steers this client's entity of the input's type, or the one that is given. Call it at each frame, before <see cref="Drawn"/>.</summary>
        public void Input<T>(EntityInput<T> input, T entity = null) where T : EntityCopy
        {
            if (input == null) throw new ArgumentNullException(nameof(input));
            EntityList<T> mine = Mine((EntityType<T>)input.Declared.Entity);
            SeenEntity seen = (entity ?? (mine.Count > 0 ? mine[0] : null))?.seenAs;
            if (seen?.Copy != null && seen.IsOwn) Motion.Steer(seen, input);
        }

        /// <summary>Steps and drawn times mean nothing in another channel, so they go to this session alone, if there is one.</summary>
        internal void Begin(SendBuffer session) => Motion = new Motion(Clock, (frame, size) => session?.SendOwn(frame, size), onThrow);

        /// <summary>Applies a whole frame before any handler runs, so that handlers see one moment. Junk throws.</summary>
        internal void Receive(Frame frame)
        {
            EntityDecoder current = decoder;
            decoder = null;
            EntityUpdate update = current?.Apply(frame);
            decoder = current;
            if (update == null) return;
            foreach (LeftEntity left in update.Left) declared[left.Type.Number].Remove(left.Copy);
            foreach (SeenEntity entity in update.Entered) CopiesOf(entity).Add(entity.Copy);
            foreach (CopiesOfType copies in declared.Values) copies.Refresh(update.HasOwnerChanges);
            Motion.Follow(update);
            TellLeft(update.Left);
            foreach (SeenEntity entity in update.Entered) CopiesOf(entity).Tell(EntityEvent.Enter, entity.Copy, default(LeaveReason), updates);
            foreach (SeenEntity entity in update.Changed) CopiesOf(entity).Tell(EntityEvent.Change, entity.Copy, default(LeaveReason), updates);
            foreach (SeenEntity entity in Motion.Corrected) CopiesOf(entity).Tell(EntityEvent.Correct, entity.Copy, default(LeaveReason), updates);
        }

        /// <summary>The session has ended.</summary>
        internal void Clear()
        {
            decoder = new EntityDecoder(Resolve);
            Begin(null);
            var left = new List<LeftEntity>();
            foreach (CopiesOfType copies in declared.Values) copies.RemoveAll(left);
            TellLeft(left);
        }

        /// <summary>Reports the next error, if there is one.</summary>
        internal bool Step()
        {
            if (errors.Count == 0) return false;
            onError(errors.Dequeue());
            return true;
        }

        /// <summary>This begins an update. Handlers that are added during it get the present from <see cref="On"/>.</summary>
        void TellLeft(List<LeftEntity> all)
        {
            updates++;
            foreach (LeftEntity left in all) declared[left.Type.Number].Tell(EntityEvent.Leave, left.Copy, left.Reason, updates);
        }

        CopiesOfType CopiesOf(SeenEntity entity) => declared[entity.Type.Declared.Number];

        CopiesOfType<T> CopiesOf<T>(EntityType<T> type) where T : EntityCopy
        {
            if (type == null) throw new ArgumentNullException(nameof(type));
            if (declared.TryGetValue(type.Number, out CopiesOfType known))
            {
                if (known.Type == type) return (CopiesOfType<T>)known;
                throw new RealmgateException("packet", "This client has another declaration of type " + type.Number + ", " + known.Type.Name + ".");
            }
            var copies = new CopiesOfType<T>(type, isDisposed, onThrow);
            declared[type.Number] = copies;
            if (decoder != null)
                foreach (SeenEntity entity in decoder.ResolveAgain(errors.Enqueue)) copies.Add(entity.Copy);
            return copies;
        }

        EntityType Resolve(SentType sent)
        {
            EntityType type = null;
            foreach (CopiesOfType copies in declared.Values)
                if (copies.Type.Number == sent.Number || type == null && copies.Type.Name == sent.Name) type = copies.Type;
            string mismatch = type?.MismatchWith(sent);
            if (mismatch == null) return type;
            if (!sent.IsReported)
                errors.Enqueue(new RealmgateException("packet", "The server declares " + type.Name + " differently: " + mismatch + ". This client sees none of them."));
            sent.IsReported = true;
            return null;
        }
    }
}
