import { RealmgateError } from '../wire/index.js';
import { encode } from './data/values.js';

// A method, because TypeScript then lets an upgrade declare the shape that it takes.
interface Signatures {
  upgrade(data: object): object | void;
}

/** Takes one version of a feature's data and gives the next, or changes it in place. */
export type Upgrade = Signatures['upgrade'];

/** One part of a player's data. Only its name identifies it, so it survives a reload. */
export interface Feature<Data extends object = object> {
  readonly name: string;
  /** A new player's data. A stored player gets the top-level fields that are new, but none that was deleted. */
  readonly defaults: Data;
  /** The first takes version 1 to version 2, and so on. Only ever add to the end. */
  readonly upgrades?: readonly Upgrade[];
}

/** Something that happens to a player, which one feature emits and others hear. */
export interface PlayerEvent<Payload = unknown> {
  readonly name: string;
  /** Carries the type, and is never set. */
  readonly payload?: Payload;
}

const NAME = /^\p{L}[\p{L}\d_]*$/u;
const RESERVED = ['claims', 'identity'];

/** Declares a feature. The type of its data is that of `defaults`. */
export function defineFeature<Data extends object>(feature: Feature<Data>): Feature<Data> {
  checkDeclaration(feature, 'feature');
  return feature;
}

export function checkDeclaration({ name, defaults }: Feature, noun: 'feature' | 'record'): void {
  const fault = (cause: string) => new RealmgateError('plugin', `The ${noun} ${JSON.stringify(name)} ${cause}.`);
  if (typeof name !== 'string' || !NAME.test(name)) throw fault('needs a name of letters, digits and _, such as "bag"');
  if (noun === 'feature' && RESERVED.includes(name)) throw fault('has a name that rules use for something else');
  if (Object.prototype.toString.call(defaults) !== '[object Object]') throw fault('needs an object as its defaults');
  encode(defaults, undefined, name);
}

/** Declares an event. Only its name identifies it. */
export const defineEvent = <Payload = void>(name: string): PlayerEvent<Payload> => ({ name });

export const versionOf = ({ upgrades = [] }: Feature): number => upgrades.length + 1;
