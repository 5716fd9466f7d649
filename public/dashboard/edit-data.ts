import { messageOf } from '../../src/wire/index.js';
import { ask } from './form.js';
import { change } from './server.js';

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function parse(text: unknown): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(String(text));
    if (isObject(value)) return value;
    throw new Error('Expected an object, in { and }.');
  } catch (cause) {
    throw new Error(`json: ${messageOf(cause)}`, { cause });
  }
}

/**
 * Edits the JSON of a feature or a record. It sends only the fields that were changed, each on the condition that it
 * is still as it was shown, so nothing that the game has done meanwhile is undone.
 */
export function editData(name: string, path: string, data: unknown): void {
  const before = new Map(Object.entries(isObject(data) ? data : {}));
  ask({
    title: `Edit ${name}`,
    text: 'The fields that you change are saved in one transaction, unless the game has changed them meanwhile.',
    fields: [
      { name: 'json', label: 'Data', kind: 'code', value: JSON.stringify(data, null, 2), required: true },
      { name: 'force', label: 'Force: allow new fields and other types', kind: 'check' },
    ],
    verb: 'Save',
    async submit({ json, force }) {
      const after = parse(json);
      const removed = [...before.keys()].find((key) => !Object.hasOwn(after, key));
      if (removed !== undefined) throw new Error(`json: "${removed}" is missing. A top-level field cannot be removed.`);
      const changed = Object.entries(after).filter(
        ([key, now]) => JSON.stringify(now) !== JSON.stringify(before.get(key)),
      );
      if (changed.length === 0) return 'Nothing was changed.';
      const expect = Object.fromEntries(changed.map(([key]) => [key, before.get(key)]));
      await change(`PATCH ${path}`, { set: Object.fromEntries(changed), expect, force });
      return `Saved ${name}.`;
    },
  });
}
