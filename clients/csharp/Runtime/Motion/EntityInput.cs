using System;

namespace Realmgate
{
    /// <summary>What a player presses. <c>realmgate packets csharp</c> generates one class an input.</summary>
    public abstract class EntityInput
    {
        internal EntityInput() { }

        protected abstract InputType Declaration { get; }

        protected abstract void Write(PacketWriter writer);

        protected abstract void Read(PacketReader reader);

        internal InputType Declared => Declaration;

        internal void WriteDeclared(PacketWriter writer) => Write(writer);

        internal void ReadDeclared(PacketReader reader) => Read(reader);

        internal abstract void StepDeclared(EntityCopy entity);
    }

    /// <summary>An input that steers entities of the class <typeparamref name="T"/>.</summary>
    public abstract class EntityInput<T> : EntityInput where T : EntityCopy
    {
        /// <summary>Moves the entity by one step, just as the server's <c>step</c> does. The game overrides it in a partial class.</summary>
        protected virtual void Step(T entity, double seconds) =>
            throw new RealmgateException("invalid", Declared.Name + " has no step. In a partial class of it, write: protected override void Step(" + typeof(T).Name + " entity, double seconds)");

        internal sealed override void StepDeclared(EntityCopy entity) => Step((T)entity, 1.0 / Declared.Rate);
    }

    /// <summary>A declared input, for generated code.</summary>
    public sealed class InputType
    {
        internal readonly string Name;
        internal readonly PacketAddress Address;
        internal readonly EntityType Entity;
        /// <summary>Steps a second.</summary>
        internal readonly int Rate;
        internal readonly Func<EntityInput> NewInput;

        public InputType(string name, PacketAddress address, EntityType entity, int rate, Func<EntityInput> newInput)
        {
            Name = name;
            Address = address;
            Entity = entity;
            Rate = rate;
            NewInput = newInput;
        }

        internal double StepMs => 1000.0 / Rate;
    }
}
