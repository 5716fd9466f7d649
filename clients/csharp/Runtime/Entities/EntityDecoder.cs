using System;
using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>
    /// Follows one session's entity frames, which docs/reference/protocol.md describes. It needs no declaration to keep in step,
    /// only to make copies.
    /// </summary>
    sealed class EntityDecoder
    {
        const int SummaryFlag = 1, AfterRestFlag = 2, RewindsFlag = 4;
        const int TypeOp = 0, EnterOp = 2, WholeOp = 4, HiddenOp = 6, DespawnedOp = 8, JumpOp = 10, SteppedOp = 12;
        const int SortOp = 14, SkipOp = 16;
        const int StepsForm = 0, SizedForm = 1, VarintForm = 2, FixedForm = 3;
        const int FirstMaskFields = 6, MaskFields = 7;

        readonly List<SeenEntity> list = new List<SeenEntity>();
        readonly HashSet<long> ids = new HashSet<long>();
        readonly Dictionary<long, SentType> types = new Dictionary<long, SentType>();
        readonly EntityUpdate update = new EntityUpdate();
        readonly PacketReader reader = new PacketReader();
        readonly Func<SentType, EntityType> resolve;

        /// <param name="resolve">Gives the declaration that reads a type, or null to leave it unread.</param>
        public EntityDecoder(Func<SentType, EntityType> resolve)
        {
            this.resolve = resolve;
        }

        /// <summary>Applies a whole frame. It gives null for a summary, and throws a <see cref="PacketException"/> for junk.</summary>
        public EntityUpdate Apply(Frame frame)
        {
            reader.Reset(frame.Buffer, frame.Offset + Frame.DarkRiftHeader, frame.BodyEnd);
            try
            {
                int flags = reader.U8("");
                if ((flags & SummaryFlag) != 0) return null;
                update.Clear();
                update.Rewinds = (flags & RewindsFlag) != 0;
                update.Since = update.Time;
                update.Time += reader.VarUInt("");
                if ((flags & AfterRestFlag) != 0) update.Since = update.Time - reader.VarUInt("");
                Walk();
                return update;
            }
            catch (PacketException error)
            {
                error.Within(error.Field == "" ? "An entity frame" : "An entity frame's ");
                throw;
            }
        }

        /// <summary>Asks again about the types that are unread, and gives the entities that have copies now.</summary>
        public List<SeenEntity> ResolveAgain(Action<PacketException> onJunk)
        {
            var resolved = new HashSet<SentType>();
            foreach (SentType type in types.Values)
                if (type.Declared == null && StartReading(type)) resolved.Add(type);
            return list.FindAll(entity => resolved.Contains(entity.Type) && TryCopyFromKept(entity, onJunk));
        }

        bool TryCopyFromKept(SeenEntity entity, Action<PacketException> onJunk)
        {
            EntityCopy copy = entity.Type.Declared.NewCopy(entity);
            try
            {
                for (int index = 0; index < entity.Steps.Length; index++)
                {
                    SentField field = entity.Type.Fields[index];
                    if (field.Declared < 0) continue;
                    if (field.Form == StepsForm)
                    {
                        entity.Type.Declared.Access.SetSteps(copy, field.Declared, entity.Steps[index]);
                        continue;
                    }
                    reader.Reset(entity.Kept[index], 0, entity.Kept[index].Length);
                    ReadValue(copy, entity.Type, field);
                }
            }
            catch (PacketException error)
            {
                error.Within("An entity frame's ");
                onJunk(error);
                return false;
            }
            entity.Copy = copy;
            entity.Kept = null;
            return true;
        }

        void Walk()
        {
            int known = list.Count, next = 0;
            bool hasLost = false, mustSort = false;
            while (reader.Left > 0)
            {
                if ((reader.Peek(0) & 1) != 0)
                {
                    ReadChange(EntityAt(next++, known));
                    continue;
                }
                long op = reader.VarUInt("");
                if (op >= SkipOp) next = (int)Math.Min(known, next + (op - SkipOp) / 2 + 1);
                else if (op == TypeOp) ReadType();
                else if (op == EnterOp) list.Add(ReadWhole(null));
                else if (op == JumpOp) EntityAt(next, known).JumpedIn = update.Number;
                else if (op == SortOp) mustSort = true;
                else if (op == SteppedOp) update.Stepped[reader.VarUInt("")] = reader.VarUInt("");
                else if (op == WholeOp) ReadWhole(EntityAt(next++, known));
                else if (op == HiddenOp || op == DespawnedOp)
                {
                    SeenEntity entity = EntityAt(next++, known);
                    hasLost = entity.HasLeft = true;
                    ids.Remove(entity.Id);
                    DropCopy(entity, op == HiddenOp ? LeaveReason.Hidden : LeaveReason.Despawned);
                }
                else throw Junk("has the unknown op " + op);
            }
            if (hasLost) list.RemoveAll(entity => entity.HasLeft);
            if (mustSort) list.Sort((a, b) => a.Id.CompareTo(b.Id));
        }

        SeenEntity EntityAt(int index, int known) => index < known ? list[index] : throw Junk("goes past the end of the view");

        void DropCopy(SeenEntity entity, LeaveReason reason)
        {
            if (entity.Copy != null) update.Left.Add(new LeftEntity { Type = entity.Type.Declared, Copy = entity.Copy, Reason = reason });
            entity.Copy = null;
            entity.Track = null;
        }

        void ReadType()
        {
            var type = new SentType { Number = reader.VarUInt(""), Name = reader.String("") };
            long sharedCount = reader.VarUInt("");
            type.Fields = new SentField[reader.Claimed(sharedCount + reader.VarUInt(""), 3, "")];
            type.SharedCount = (int)sharedCount;
            for (int index = 0; index < type.Fields.Length; index++)
            {
                type.Fields[index] = new SentField { Name = reader.String(""), Form = reader.VarUInt(""), TypeText = reader.String("") };
                // Each field costs the frame a byte at least, so the work follows its size.
                if (type.Fields[index].Form == FixedForm) throw Junk("describes a field of no bytes");
            }
            types[type.Number] = type;
            StartReading(type);
        }

        bool StartReading(SentType type)
        {
            type.Declared = resolve(type);
            if (type.Declared == null) return false;
            foreach (SentField sent in type.Fields) sent.Declared = Array.FindIndex(type.Declared.Fields, field => field.Name == sent.Name);
            return true;
        }

        SeenEntity ReadWhole(SeenEntity known)
        {
            long id = reader.VarUInt(""), typeAndOwn = reader.VarUInt("");
            if (!types.TryGetValue(typeAndOwn / 2, out SentType type)) throw Junk("names a type that was not described");
            if (known == null ? !ids.Add(id) : known.Id != id || known.Type.Number != type.Number)
                throw Junk("has the entity " + id + " in the wrong place");
            SeenEntity entity = known ?? new SeenEntity { Id = id };
            if (type.Declared == null) DropCopy(entity, LeaveReason.Incompatible);
            bool wasOwn = entity.IsOwn, hadCopy = entity.Copy != null;
            entity.Type = type;
            entity.IsOwn = typeAndOwn % 2 == 1;
            int count = reader.Claimed(entity.IsOwn ? type.Fields.Length : type.SharedCount, 1, "");
            if (entity.Steps?.Length == count) Array.Clear(entity.Steps, 0, count);
            else entity.Steps = new long[count];
            if (hadCopy)
            {
                // It may have had another owner, or another declaration.
                type.Declared.Access.Clear(entity.Copy);
                entity.Copy.IsMine = entity.IsOwn;
                update.HasOwnerChanges |= wasOwn != entity.IsOwn;
            }
            else if (type.Declared != null) entity.Copy = type.Declared.NewCopy(entity);
            entity.Kept = entity.Copy == null ? new byte[count][] : null;
            for (int index = 0; index < count; index++) ReadField(entity, index);
            if (entity.Copy != null) (hadCopy ? update.Changed : update.Entered).Add(entity);
            return entity;
        }

        void ReadChange(SeenEntity entity)
        {
            int start = reader.At, end = start + VarintSize();
            reader.At = end;
            for (int at = start, first = 0; at < end; first += at++ == start ? FirstMaskFields : MaskFields)
            {
                int bits = (reader.Buffer[at] & 0x7f) >> (at == start ? 1 : 0);
                for (int index = first; bits > 0; bits >>= 1, index++)
                    if ((bits & 1) != 0) ReadField(entity, index);
            }
            if (entity.Copy != null) update.Changed.Add(entity);
        }

        void ReadField(SeenEntity entity, int index)
        {
            if (index >= entity.Steps.Length) throw Junk("changes a field that " + entity.Type.Name + " lacks");
            SentField field = entity.Type.Fields[index];
            EntityCopy copy = field.Declared < 0 ? null : entity.Copy;
            if (field.Form == StepsForm)
            {
                long steps = entity.Steps[index] = unchecked(entity.Steps[index] + reader.VarInt(""));
                if (copy != null) entity.Type.Declared.Access.SetSteps(copy, field.Declared, steps);
                return;
            }
            int size = reader.Claimed(field.Form == SizedForm ? reader.VarUInt("") : field.Form == VarintForm ? VarintSize() : field.Form - FixedForm, 1, "");
            if (copy != null)
            {
                int after = reader.Left - size;
                reader.Spare(after);
                ReadValue(copy, entity.Type, field);
                reader.Spare(-after);
                return;
            }
            int at = reader.Take(size, "");
            if (entity.Kept == null) return;
            if (entity.Kept[index]?.Length != size) entity.Kept[index] = new byte[size];
            Buffer.BlockCopy(reader.Buffer, at, entity.Kept[index], 0, size);
        }

        /// <summary>The value is all that the reader has left.</summary>
        void ReadValue(EntityCopy copy, SentType type, SentField field)
        {
            try
            {
                type.Declared.Access.Read(copy, field.Declared, reader);
                if (reader.Left > 0) throw new PacketException("." + field.Name, "has " + PacketException.Bytes(reader.Left) + " left over");
            }
            catch (PacketException error)
            {
                error.Within(type.Name);
                throw;
            }
        }

        /// <summary>It leaves the reader where it was.</summary>
        int VarintSize()
        {
            int start = reader.At;
            while (reader.U8("") >= 0x80) { }
            int size = reader.At - start;
            reader.At = start;
            return size;
        }

        static PacketException Junk(string problem) => new PacketException("", problem);
    }
}
