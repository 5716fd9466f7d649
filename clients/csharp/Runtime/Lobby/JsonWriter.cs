using System;
using System.Collections;
using System.Globalization;
using System.Text;

namespace Realmgate
{
    static class JsonWriter
    {
        const int MaxDepth = 128;

        public static string Write(object value) => Append(new StringBuilder(), value, 0).ToString();

        static StringBuilder Append(StringBuilder json, object value, int depth)
        {
            if (depth > MaxDepth) throw Unfit("a value that holds itself");
            if (value == null) return json.Append("null");
            if (value is bool flag) return json.Append(flag ? "true" : "false");
            if (value is string || value is char) return AppendText(json, value.ToString());
            int count = 0;
            if (value is IDictionary fields)
            {
                json.Append('{');
                foreach (DictionaryEntry field in fields)
                {
                    AppendText(count++ > 0 ? json.Append(',') : json, Convert.ToString(field.Key, CultureInfo.InvariantCulture));
                    Append(json.Append(':'), field.Value, depth + 1);
                }
                return json.Append('}');
            }
            if (value is IEnumerable items)
            {
                json.Append('[');
                foreach (object item in items) Append(count++ > 0 ? json.Append(',') : json, item, depth + 1);
                return json.Append(']');
            }
            return json.Append(NumberText(value));
        }

        static string NumberText(object value)
        {
            TypeCode code = Convert.GetTypeCode(value);
            if (code < TypeCode.SByte || code > TypeCode.Decimal || value is Enum) throw Unfit("a " + value.GetType());
            bool isFloat = code == TypeCode.Single || code == TypeCode.Double;
            string text = ((IFormattable)value).ToString(isFloat ? "R" : null, CultureInfo.InvariantCulture);
            return char.IsDigit(text[text.Length - 1]) ? text : throw Unfit(text);
        }

        static StringBuilder AppendText(StringBuilder json, string text)
        {
            json.Append('"');
            foreach (char one in text)
            {
                if (one < ' ' || one == '"' || one == '\\' || char.IsSurrogate(one)) json.Append("\\u").Append(((int)one).ToString("x4"));
                else json.Append(one);
            }
            return json.Append('"');
        }

        static RealmgateException Unfit(string what) =>
            new RealmgateException("invalid", "A request holds text, numbers, booleans, lists and dictionaries, not " + what + ".");
    }
}
