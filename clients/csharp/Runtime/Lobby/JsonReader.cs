using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;
using System.Text.RegularExpressions;

namespace Realmgate
{
    /// <summary>Reads the server's JSON. No reader comes with both Unity and Godot, and theirs use reflection.</summary>
    sealed class JsonReader
    {
        const int MaxDepth = 64;
        static readonly Regex NumberAhead = new Regex(@"\G-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?");

        readonly string text;
        int at;

        JsonReader(string text)
        {
            this.text = text;
        }

        /// <summary>Throws a <see cref="FormatException"/> on anything but one object.</summary>
        public static Dictionary<string, object> ReadObject(byte[] bytes, int offset, int size)
        {
            var reader = new JsonReader(Encoding.UTF8.GetString(bytes, offset, size).TrimStart('\ufeff').TrimEnd(' ', '\t', '\r', '\n'));
            var value = reader.Value(0) as Dictionary<string, object>;
            return value != null && reader.at == reader.text.Length ? value : throw reader.Junk();
        }

        object Value(int depth)
        {
            if (depth > MaxDepth) throw new FormatException("its JSON nests more than " + MaxDepth + " deep");
            if (Skip("\"")) return RestOfText();
            if (Skip("{"))
            {
                var fields = new Dictionary<string, object>();
                while (!Skip("}"))
                {
                    if (fields.Count > 0 && !Skip(",") || !Skip("\"")) throw Junk();
                    string name = RestOfText();
                    fields[name] = Skip(":") ? Value(depth + 1) : throw Junk();
                }
                return fields;
            }
            if (Skip("["))
            {
                var items = new List<object>();
                while (!Skip("]")) items.Add(items.Count == 0 || Skip(",") ? Value(depth + 1) : throw Junk());
                return items;
            }
            if (Skip("true")) return true;
            if (Skip("false")) return false;
            return Skip("null") ? null : (object)Number();
        }

        double Number()
        {
            string digits = NumberAhead.Match(text, at).Value;
            at += digits.Length;
            return double.TryParse(digits, NumberStyles.Float, CultureInfo.InvariantCulture, out double number) ? number : throw Junk();
        }

        string RestOfText()
        {
            var value = new StringBuilder();
            for (char next; (next = Next()) != '"';) value.Append(next == '\\' ? Escaped() : next);
            return value.ToString();
        }

        char Escaped()
        {
            char mark = Next();
            if (mark == 'u') return (char)ushort.Parse(new string(new[] { Next(), Next(), Next(), Next() }), NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture);
            int index = "\"\\/bfnrt".IndexOf(mark);
            return index >= 0 ? "\"\\/\b\f\n\r\t"[index] : throw Junk();
        }

        char Next() => at < text.Length && text[at] >= ' ' ? text[at++] : throw Junk();

        /// <summary>Steps over white space, and then over this word if it is next.</summary>
        bool Skip(string word)
        {
            while (at < text.Length && " \t\r\n".IndexOf(text[at]) >= 0) at++;
            if (string.CompareOrdinal(text, at, word, 0, word.Length) != 0) return false;
            at += word.Length;
            return true;
        }

        FormatException Junk() => new FormatException("it sent broken JSON, at character " + at);
    }

    static class JsonFields
    {
        public static object Get(this Dictionary<string, object> fields, string name) => fields.TryGetValue(name, out object value) ? value : null;
        public static string Text(this Dictionary<string, object> fields, string name) => fields.Get(name) as string;
        public static double? Number(this Dictionary<string, object> fields, string name) => fields.Get(name) as double?;
        public static int Int(this Dictionary<string, object> fields, string name) => (int)Math.Min(fields.Number(name) ?? 0, int.MaxValue);
    }
}
