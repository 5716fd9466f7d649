namespace Realmgate
{
    /// <summary>The kinds of record in a BinaryFormatter stream (MS-NRBF 2.1.2.1).</summary>
    enum Record : byte
    {
        Header = 0,
        ClassWithId = 1,
        SystemClass = 4,
        Class = 5,
        String = 6,
        Array = 7,
        Primitive = 8,
        Reference = 9,
        Null = 10,
        End = 11,
        Library = 12,
        FewNulls = 13,
        ManyNulls = 14,
        PrimitiveArray = 15,
        ObjectArray = 16,
        StringArray = 17,
    }
}
