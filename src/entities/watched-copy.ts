// An entity keeps its own copy of an array, a struct or a map, which tells it of each change. So nothing has to look
// through values that nobody has touched.
import { isList, isRecord, type FieldType } from '../packets/index.js';

type OnChange = () => void;

/** Who hears of changes to each copy. */
const listeners = new WeakMap<object, OnChange>();

/** A value that does not fit the type is kept as it is, for the encoder to report. */
export function watchedCopy(type: FieldType | undefined, value: unknown, onChange: OnChange): unknown {
  // A part that moves within its field, as in a splice, stays the same object.
  if (!type || !isRecord(value) || listeners.get(value) === onChange) return value;
  const copy = copyOf(type, value, onChange);
  if (copy !== value && isRecord(copy)) listeners.set(copy, onChange);
  return copy;
}

function copyOf(type: FieldType, value: Record<string, unknown>, onChange: OnChange): unknown {
  if (type.kind === 'optional') return copyOf(type.of, value, onChange);
  if (type.kind === 'object') return structuredClone(value);
  if (type.kind === 'bytes') return value instanceof Uint8Array ? Uint8Array.prototype.slice.call(value) : value;
  if (type.kind === 'map') return value instanceof Map ? new WatchedMap(type.value.type, value, onChange) : value;
  if (type.kind === 'array' && isList(value)) {
    const items = Array.from(value, (item) => watchedCopy(type.of, item, onChange));
    return watch(items, () => type.of, onChange);
  }
  if (type.kind !== 'struct') return value;
  const typeOf = (key: PropertyKey) => type.fields.find(({ name }) => name === key)?.type;
  const members = { ...value };
  for (const field of type.fields)
    if (field.name in value) members[field.name] = watchedCopy(field.type, value[field.name], onChange);
  return watch(members, typeOf, onChange);
}

const watch = (target: object, typeOf: (key: PropertyKey) => FieldType | undefined, onChange: OnChange): object =>
  new Proxy(target, {
    set(_, key, value) {
      onChange();
      return Reflect.set(target, key, watchedCopy(typeOf(key), value, onChange));
    },
    deleteProperty(_, key) {
      onChange();
      return Reflect.deleteProperty(target, key);
    },
    // A getter could change with no word.
    defineProperty: (_, key, descriptor) =>
      !descriptor.get && !('value' in descriptor) && Reflect.defineProperty(target, key, descriptor),
  });

class WatchedMap extends Map<unknown, unknown> {
  readonly #valueType: FieldType;
  readonly #onChange: OnChange;

  constructor(valueType: FieldType, entries: Map<unknown, unknown>, onChange: OnChange) {
    super();
    this.#valueType = valueType;
    this.#onChange = onChange;
    for (const [key, value] of entries) super.set(key, watchedCopy(valueType, value, onChange));
  }

  override set(key: unknown, value: unknown): this {
    this.#onChange();
    return super.set(key, watchedCopy(this.#valueType, value, this.#onChange));
  }

  override delete(key: unknown): boolean {
    this.#onChange();
    return super.delete(key);
  }

  override clear(): void {
    this.#onChange();
    super.clear();
  }
}
