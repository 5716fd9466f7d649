using System.Runtime.InteropServices;

namespace Realmgate
{
    /// <summary>A float as its bits, which .NET Standard 2.0 otherwise gives only through an array or unsafe code.</summary>
    [StructLayout(LayoutKind.Explicit)]
    struct FloatBits
    {
        [FieldOffset(0)] public float Value;
        [FieldOffset(0)] public int Bits;
    }
}
