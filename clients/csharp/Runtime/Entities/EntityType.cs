using System;

namespace Realmgate
{
    /// <summary>The client's copy of an entity, which changes in place. <c>realmgate packets csharp</c> generates one class a type.</summary>
    public abstract class EntityCopy
    {
        /// <summary>The same as on the server.</summary>
        public long Id { get; internal set; }

        /// <summary>This client owns it. Only then do its private fields have values.</summary>
        public bool IsMine { get; internal set; }

        /// <summary>Reads the declared field with this index.</summary>
        protected abstract void ReadField(int field, PacketReader reader);

        /// <summary>Sets the declared field with this index, which is quantized.</summary>
        protected abstract void SetSteps(int field, long steps);

        /// <summary>Gives every field its default value.</summary>
        protected abstract void ClearFields();

        // Not `protected internal`, whose overrides differ by whether the game's code is in this assembly.
        internal void ReadDeclared(int field, PacketReader reader) => ReadField(field, reader);

        internal void SetDeclared(int field, long steps) => SetSteps(field, steps);

        internal void ClearDeclared() => ClearFields();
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

    /// <summary>A declared field of an entity type.</summary>
    public sealed class EntityField
    {
        internal readonly string Name, TypeText;
        internal readonly bool IsPrivate, IsOptional;

        /// <param name="name">As declared.</param>
        /// <param name="typeText">Its type as JSON, just as the server describes it.</param>
        /// <param name="isPrivate">Only the owner gets it.</param>
        /// <param name="isOptional">The server may lack it.</param>
        public EntityField(string name, string typeText, bool isPrivate, bool isOptional)
        {
            Name = name;
            TypeText = typeText;
            IsPrivate = isPrivate;
            IsOptional = isOptional;
        }
    }

    /// <summary>A declared kind of entity. Each generated class has one as its <c>Entity</c>.</summary>
    public abstract class EntityType
    {
        public readonly string Name;
        /// <summary>The declaration's <c>type</c>.</summary>
        public readonly int Number;
        internal readonly EntityField[] Fields;

        internal EntityType(string name, int number, EntityField[] fields)
        {
            Name = name;
            Number = number;
            Fields = fields;
        }

        internal abstract EntityCopy NewCopy();

        /// <summary>Why this cannot read what the server sends, or null. The server may have more fields, in any order.</summary>
        internal string MismatchWith(SentType sent)
        {
            if (Name != sent.Name || Number != sent.Number) return "its type " + sent.Number + " is " + sent.Name;
            foreach (EntityField field in Fields)
            {
                int index = Array.FindIndex(sent.Fields, one => one.Name == field.Name);
                if (index < 0 && field.IsOptional) continue;
                if (index < 0) return "it has no field \"" + field.Name + "\"";
                if (sent.Fields[index].TypeText != field.TypeText) return "its field \"" + field.Name + "\" has the type " + sent.Fields[index].TypeText;
                if (!field.IsPrivate && index >= sent.SharedCount) return "its field \"" + field.Name + "\" is private";
            }
            return null;
        }
    }

    /// <summary>A declared kind of entity whose copies are of the class <typeparamref name="T"/>.</summary>
    public sealed class EntityType<T> : EntityType where T : EntityCopy
    {
        readonly Func<T> newCopy;

        public EntityType(string name, int number, Func<T> newCopy, params EntityField[] fields) : base(name, number, fields)
        {
            this.newCopy = newCopy;
        }

        internal override EntityCopy NewCopy() => newCopy();
    }
}
