import { z } from 'zod';
import { suggest } from '../wire/index.js';

const MOST_FAULTS = 10;

/** Says where a key stands, such as `realmgate.yaml:12`. */
export type Locate = (path: PropertyKey[]) => string;

export const faultAt = (path: PropertyKey[], message: string, locate?: Locate): string =>
  [locate?.(path), z.core.toDotPath(path) || 'The configuration', message].filter(Boolean).join(': ');

/** The keys that a schema allows at a path. */
function keysAt(schema: z.core.$ZodType | undefined, path: PropertyKey[]): string[] {
  if (schema instanceof z.ZodArray) return keysAt(schema.element, path.slice(1));
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => keysAt(option, path));
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return keysAt(schema.unwrap(), path);
  }
  if (!(schema instanceof z.ZodObject)) return [];
  const shape: z.ZodRawShape = schema.shape;
  return path.length ? keysAt(shape[String(path[0])], path.slice(1)) : Object.keys(shape);
}

/** A line for each fault, naming its key. Values stay out of it, since some are secrets. */
export function describeFaults(schema: z.ZodType, { issues }: z.ZodError, locate?: Locate): string {
  const line = (path: PropertyKey[], message: string) => faultAt(path, message, locate);
  function unknownKey(parent: PropertyKey[], key: string): string {
    // In `{ store:postgres://user:password@db }`, the value is part of the key.
    const [name = '', value] = key.split(':');
    const advice = value === undefined ? suggest(key, keysAt(schema, parent)) : ' Put a space after its colon.';
    return faultAt([...parent, name], `Unknown key.${advice}`, locate && (() => locate([...parent, key])));
  }
  // A misspelt key also shows as a missing one, and is the better thing to say first.
  const unknown = issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys' ? issue.keys.map((key) => unknownKey(issue.path, key)) : [],
  );
  const others = issues.flatMap(({ code, path, message, input }) => {
    if (code === 'unrecognized_keys') return [];
    const isMissing = code === 'invalid_type' && (input === undefined || input === null);
    return line(
      path,
      isMissing ? 'This needs a value.' : message.replace(/^Invalid input: e/, 'E').replace(/[^.?]$/, '$&.'),
    );
  });
  return [...unknown, ...others].slice(0, MOST_FAULTS).join('\n');
}
