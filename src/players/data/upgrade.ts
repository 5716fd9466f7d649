import type { Json } from '../../store/index.js';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { versionOf, type Feature } from '../feature.js';
import type { StoredFeature } from './document.js';
import { decode, encode, isPlain } from './values.js';

type Data = Record<string, unknown>;

const encodedDefaults = new WeakMap<Feature, Json>();

/** The JSON of a feature's defaults. Players share the parts of it that they have not changed. */
export function defaultsOf(feature: Feature): Json {
  let json = encodedDefaults.get(feature);
  if (!json) encodedDefaults.set(feature, (json = encode(feature.defaults, undefined, feature.name)));
  return json;
}

/** Stored data as this declaration has it. */
export function upgraded(feature: Feature, { version, data }: StoredFeature): Data {
  const { name, upgrades = [] } = feature;
  const fault = (cause: string) => new RealmgateError('data', `The data of the feature "${name}" ${cause}.`);
  if (version > versionOf(feature))
    throw fault(`has version ${version}, and this code knows only ${versionOf(feature)}`);
  try {
    return upgrades.slice(version - 1).reduce((old, upgrade) => objectOf(upgrade(old) ?? old), objectOf(decode(data)));
  } catch (error) {
    throw fault(`cannot be loaded from version ${version}: ${messageOf(error)}`);
  }
}

/** Whether loading leaves stored data as it is, with no upgrade to run and no default to add. */
export const isUpToDate = (feature: Feature, { version, data }: StoredFeature): boolean =>
  version === versionOf(feature) &&
  isPlain(data) &&
  !('$' in data) &&
  Object.keys(feature.defaults).every((key) => Object.hasOwn(data, key));

/** Adds the top-level fields that the data lacks, other than those that were deleted from it. */
export function withDefaults(feature: Feature, data: Data, deleted: string[] = []): Data {
  const isNew = (key: string) => !Object.hasOwn(data, key) && !deleted.includes(key);
  if (!Object.keys(feature.defaults).some(isNew)) return { ...data };
  const defaults = Object.entries(objectOf(decode(defaultsOf(feature))));
  return { ...Object.fromEntries(defaults.filter(([key]) => isNew(key) || Object.hasOwn(data, key))), ...data };
}

/** The fields that are missing from data which has had its defaults. One stays listed while it is not declared. */
export const deletedFrom = (feature: Feature, data: Data, before: string[] = []): string[] =>
  [...new Set([...before, ...Object.keys(feature.defaults)])].filter((key) => !Object.hasOwn(data, key));

function objectOf(value: unknown): Data {
  if (isPlain(value)) return value;
  throw new TypeError('it is not a plain object');
}
