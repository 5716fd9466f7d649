using System;
using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>The client's copy of an entity, which changes in place. <c>realmgate packets csharp</c> generates one class a type.</summary>
    public abstract class EntityCopy
    {
        /// <summary>The same as on the server.</summary>
        public long Id { get; internal set; }

        /// <summary>This client owns it. Only then do its private fields have values.</summary>
        public bool IsMine { get; internal set; }

        /// <summary>No generated field has a name in lower case, so none hides this.</summary>
        internal SeenEntity seenAs;
    }

    /// <summary>Why an entity is gone from the client's view.</summary>
    public enum LeaveReason
    {
        Despawned,
        /// <summary>It has left the view.</summary>
        Hidden,
        /// <summary>The server's declaration of its type has changed, and no longer fits this client's.</summary>
        Incompatible,
        /// <summary>The session has ended.</summary>
        Closed,
    }

    /// <summary>What the client must know of a declared field, besides its type.</summary>
    [Flags]
    public enum FieldTraits
    {
        None = 0,
        /// <summary>Only the owner gets it.</summary>
        Private = 1,
        /// <summary>The server may lack it.</summary>
        Optional = 2,
        /// <summary>It is drawn between its values at two ticks.</summary>
        Smooth = 4,
        Angle = 8,
        /// <summary>It is or holds a <c>float</c>, which is less exact than the server's number.</summary>
        HoldsFloat = 16,
    }

    /// <summary>A declared field of an entity type.</summary>
    public sealed class EntityField
    {
        internal readonly string Name, TypeText;
        readonly FieldTraits traits;

        /// <param name="name">As declared.</param>
        /// <param name="typeText">Its type as JSON, just as the server describes it.</param>
        /// <param name="traits">All that it has.</param>
        public EntityField(string name, string typeText, FieldTraits traits)
        {
            Name = name;
            TypeText = typeText;
            this.traits = traits;
        }

        internal bool Has(FieldTraits trait) => (traits & trait) != 0;

        /// <summary>How far it is from one value to another. An angle goes the short way.</summary>
        internal double Difference(double from, double to) => Has(FieldTraits.Angle) ? Steps.TurnBetween(from, to) : to - from;
    }

    /// <summary>A declared kind of entity. Each generated class has one as its <c>Entity</c>.</summary>
    public abstract class EntityType
    {
        public readonly string Name;
        /// <summary>The declaration's <c>type</c>.</summary>
        public readonly int Number;
        internal readonly EntityField[] Fields;
        internal readonly EntityAccess Access;
        /// <summary>Indexes of <see cref="Fields"/>.</summary>
        internal readonly int[] SmoothFields;

        internal EntityType(string name, int number, EntityAccess access, EntityField[] fields)
        {
            Name = name;
            Number = number;
            Access = access;
            Fields = fields;
            var smooth = new List<int>();
            for (int index = 0; index < fields.Length; index++)
                if (fields[index].Has(FieldTraits.Smooth)) smooth.Add(index);
            SmoothFields = smooth.ToArray();
        }

        internal EntityCopy NewCopy(SeenEntity entity)
        {
            EntityCopy copy = Access.New();
            copy.Id = entity.Id;
            copy.IsMine = entity.IsOwn;
            copy.seenAs = entity;
            return copy;
        }

        /// <summary>Why this cannot read what the server sends, or null. The server may have more fields, in any order.</summary>
        internal string MismatchWith(SentType sent)
        {
            if (Name != sent.Name || Number != sent.Number) return "its type " + sent.Number + " is " + sent.Name;
            foreach (EntityField field in Fields)
            {
                int index = Array.FindIndex(sent.Fields, one => one.Name == field.Name);
                if (index < 0 && field.Has(FieldTraits.Optional)) continue;
                if (index < 0) return "it has no field \"" + field.Name + "\"";
                if (sent.Fields[index].TypeText != field.TypeText) return "its field \"" + field.Name + "\" has the type " + sent.Fields[index].TypeText;
                if (!field.Has(FieldTraits.Private) && index >= sent.SharedCount) return "its field \"" + field.Name + "\" is private";
            }
            return null;
        }
    }

    /// <summary>A declared kind of entity whose copies are of the class <typeparamref name="T"/>.</summary>
    public sealed class EntityType<T> : EntityType where T : EntityCopy
    {
        public EntityType(string name, int number, EntityAccess access, params EntityField[] fields) : base(name, number, access, fields) { }
    }
}
