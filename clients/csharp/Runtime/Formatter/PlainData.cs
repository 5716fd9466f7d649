using System;
using System.Collections.Generic;
using Realmgate.Carriers;

namespace Realmgate
{
    /// <summary>Turns a graph of records into a tree of plain data.</summary>
    sealed class PlainData
    {
        /// <summary>C# stores an automatic property in a field whose name ends so.</summary>
        const string Backing = ">k__BackingField";

        readonly Dictionary<int, object> objects;
        readonly Allowance allowance;

        public PlainData(Dictionary<int, object> objects, Allowance allowance)
        {
            this.objects = objects;
            this.allowance = allowance;
        }

        public object Of(object node, int depth)
        {
            if (node is RecordReader.Reference reference && !objects.TryGetValue(reference.Id, out node))
                throw new PacketException("", "refers to object " + reference.Id + ", which it lacks");
            allowance.Spend(1 + ((node as string)?.Length ?? (node as Array)?.Length ?? 0), depth);
            var group = node as RecordReader.Group;
            if (group == null) return node;
            var parts = new object[group.Parts.Length];
            for (int index = 0; index < parts.Length; index++) parts[index] = Of(group.Parts[index], depth + 1);
            if (group.Shape == null)
                return group.HoldsStrings && Array.TrueForAll(parts, part => part == null || part is string) ? Array.ConvertAll(parts, part => (string)part) : parts;
            var members = new Dictionary<string, object>();
            for (int index = 0; index < parts.Length; index++)
            {
                string name = group.Shape.Names[index];
                allowance.Spend(name.Length >> 3, depth);
                bool isProperty = name.EndsWith(Backing, StringComparison.Ordinal) && name[0] == '<';
                members[isProperty ? name.Substring(1, name.Length - 1 - Backing.Length) : name] = parts[index];
            }
            return Simplified(group.Shape.ClassName, members) ?? members;
        }

        /// <summary>Boxes, enums, carriers and collections become what they hold. They are known by their members' names.</summary>
        static object Simplified(string className, Dictionary<string, object> members)
        {
            Func<string, object> get = name => members.TryGetValue(name, out object value) ? value : null;
            if (get("value__") != null) return get("value__");
            if (Array.Exists(Primitive.All, primitive => primitive.Box == className))
            {
                if (get("dateData") is ulong data) return Primitive.DateOf(data);
                if (get("_ticks") is long ticks) return new TimeSpan(ticks);
                if (get("lo") is int low && get("mid") is int middle && get("hi") is int high && get("flags") is int flags)
                    return PacketReader.DecimalOf(low, middle, high, flags, "");
                return get("m_value");
            }
            return className.StartsWith("System.Collections.", StringComparison.Ordinal) ? Collection(className, get) : Carrier(className, get);
        }

        static object Carrier(string className, Func<string, object> get)
        {
            Func<string, float> number = name => get(name) as float? ?? throw new PacketException("", "holds a " + className + " with no number for " + name);
            switch (className)
            {
                case nameof(Vector2Carrier): return new Vector2Carrier { X = number("x"), Y = number("y") };
                case nameof(Vector3Carrier): return new Vector3Carrier { X = number("x"), Y = number("y"), Z = number("z") };
                case nameof(Vector4Carrier): return new Vector4Carrier { X = number("x"), Y = number("y"), Z = number("z"), W = number("w") };
                case nameof(QuaternionCarrier): return new QuaternionCarrier { X = number("x"), Y = number("y"), Z = number("z"), W = number("w") };
                case nameof(ColorCarrier): return new ColorCarrier { R = number("r"), G = number("g"), B = number("b"), A = number("a") };
                default: return null;
            }
        }

        static object Collection(string className, Func<string, object> get)
        {
            if (get("_size") is int size && get("_items") is Array items)
            {
                if (size < 0 || size > items.Length) throw new PacketException("", "has a list larger than its items");
                Array list = Primitive.For(items)?.NewArray(size) ?? (items is string[] ? new string[size] : new object[size]);
                Array.Copy(items, list, size);
                return list;
            }
            if (className.StartsWith("System.Collections.Generic.HashSet`", StringComparison.Ordinal)) return get("Elements") ?? new object[0];
            var entries = new Dictionary<object, object>();
            if (className.StartsWith("System.Collections.Generic.Dictionary`", StringComparison.Ordinal))
            {
                foreach (object item in get("KeyValuePairs") as object[] ?? new object[0])
                {
                    var pair = item as Dictionary<string, object>;
                    if (pair == null || !pair.TryGetValue("key", out object key) || key == null) return null;
                    entries[key] = pair.TryGetValue("value", out object value) ? value : null;
                }
                return entries;
            }
            object[] keys = get("Keys") as object[], values = get("Values") as object[];
            if (keys == null || keys.Length != values?.Length || Array.IndexOf(keys, null) >= 0) return null;
            for (int index = 0; index < keys.Length; index++) entries[keys[index]] = values[index];
            return entries;
        }
    }
}
