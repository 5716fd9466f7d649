import { messageOf, RealmgateError } from '../wire/index.js';

/** The text in which a plugin's message travels. It is made within one process too, so that one behaves like many. */
export function toJson(message: unknown, mostBytes = Infinity): string {
  let text: string;
  try {
    // In a list, because `undefined` has no JSON of its own.
    text = JSON.stringify(message === undefined ? [] : [message]);
  } catch (error) {
    throw new RealmgateError('invalid', `A message must be JSON: ${messageOf(error)}`, { cause: error });
  }
  const size = Buffer.byteLength(text);
  if (size > mostBytes)
    throw new RealmgateError('limit', `A message of ${size} bytes is over the limit of ${mostBytes}.`);
  return text;
}

export const fromJson = (text: string): unknown => (JSON.parse(text) as unknown[])[0];
