/** An object that stands for whatever `current` gives. A method that was taken from it earlier follows too. */
export function follow(current: () => object): object {
  const methods = new Map<PropertyKey, (...args: unknown[]) => unknown>();

  function methodOf(key: PropertyKey) {
    return (...args: unknown[]): unknown => {
      const target = current();
      const method: unknown = Reflect.get(target, key);
      if (typeof method !== 'function') throw new TypeError(`The service no longer has the method ${String(key)}.`);
      return Reflect.apply(method, target, args);
    };
  }

  return new Proxy(
    {},
    {
      get(_, key) {
        const value: unknown = Reflect.get(current(), key);
        if (typeof value !== 'function' || key === 'constructor') return value;
        if (!methods.has(key)) methods.set(key, methodOf(key));
        return methods.get(key);
      },
      set: (_, key, value) => Reflect.set(current(), key, value),
      has: (_, key) => Reflect.has(current(), key),
      ownKeys: () => Reflect.ownKeys(current()),
      getPrototypeOf: () => Reflect.getPrototypeOf(current()),
      getOwnPropertyDescriptor(_, key) {
        const descriptor = Reflect.getOwnPropertyDescriptor(current(), key);
        return descriptor && { ...descriptor, configurable: true };
      },
    },
  );
}
