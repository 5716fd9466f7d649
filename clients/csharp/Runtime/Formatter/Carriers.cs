// The classes in which DarkRift 1 sends Unity's values. They have a namespace of their own, since a game that still
// has DarkRift in it has these names already.
namespace Realmgate.Carriers
{
    public struct Vector2Carrier
    {
        public float X, Y;
    }

    public struct Vector3Carrier
    {
        public float X, Y, Z;
    }

    public struct Vector4Carrier
    {
        public float X, Y, Z, W;
    }

    public struct QuaternionCarrier
    {
        public float X, Y, Z, W;
    }

    public struct ColorCarrier
    {
        public float R, G, B, A;
    }
}
