namespace Realmgate
{
    /// <summary>How the client reaches the fields of one generated class, each by its index. Games have no use for it.</summary>
    public abstract class EntityAccess
    {
        public abstract EntityCopy New();

        public abstract void Read(EntityCopy copy, int field, PacketReader reader);

        /// <summary>Sets a quantized field.</summary>
        public abstract void SetSteps(EntityCopy copy, int field, long steps);

        /// <summary>Gives every field its default value.</summary>
        public abstract void Clear(EntityCopy copy);

        /// <summary>Assigns every field, so that both have the same arrays and maps.</summary>
        public abstract void Share(EntityCopy copy, EntityCopy other);

        /// <summary>Reads a smooth field.</summary>
        public abstract double GetNumber(EntityCopy copy, int field);

        public abstract void SetNumber(EntityCopy copy, int field, double value);

        /// <summary>Gives a field the other's value, in arrays and maps of its own.</summary>
        public abstract void Clone(EntityCopy copy, EntityCopy other, int field);

        /// <summary>With <c>isRounded</c>, numbers may differ by as much as the wire's rounding explains.</summary>
        public abstract bool IsSame(EntityCopy copy, EntityCopy other, int field, bool isRounded);
    }
}
