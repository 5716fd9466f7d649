import { MISSING, type RuleFunction, type RuleReader, type RuleSet, type Vocabulary } from '../../rules/index.js';
import type { Player } from '../players.js';
import { NamedItems, type Registry } from '../registry.js';

const CLAIMS = 'claims.';

const IDENTITY: Record<string, RuleReader<Player>> = {
  'identity.id': ({ identity }) => identity?.id ?? MISSING,
  'identity.guest': ({ identity }) => identity?.guest === true,
};

/** Whether a name can be read without the player's data. */
export const isAboutIdentity = (name: string): boolean => name.startsWith(CLAIMS) || Object.hasOwn(IDENTITY, name);

/** Follows own members only, so that a rule reaches data and nothing else. */
function follow(value: unknown, path: string[]): unknown {
  for (const key of path) {
    if (typeof value !== 'object' || value === null) return MISSING;
    if (value instanceof Map) value = value.get(key);
    else value = Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;
  }
  return value ?? MISSING;
}

function membersOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  if (value instanceof Set || value instanceof Map) return [...value.values()];
  if (value === MISSING) return [];
  return typeof value === 'object' && value ? Object.values(value) : [value];
}

const fieldOf = (name: string) => {
  const path = name.split('.');
  return (row: unknown) => (name === 'value' && typeof row !== 'object' ? row : follow(row, path));
};

/** The names that rules about players can use: claims, features' data, and what plugins add. */
export class PlayerVocabulary {
  readonly values = new NamedItems<RuleReader<Player>>('value');
  readonly sets = new NamedItems<RuleSet<Player>>('set');
  readonly functions = new NamedItems<RuleFunction<Player>>('function');
  readonly #features: Registry['features'];

  constructor({ features }: Registry) {
    this.#features = features;
  }

  /** Rises whenever a name comes or goes. */
  get revision(): number {
    return this.values.revision + this.sets.revision + this.functions.revision + this.#features.revision;
  }

  current(): Vocabulary<Player> {
    return {
      values: { ...Object.fromEntries(this.values.entries()), ...IDENTITY },
      sets: Object.fromEntries(this.sets.entries()),
      functions: Object.fromEntries(this.functions.entries()),
      resolveValue: (name) => this.#reader(name),
      resolveSet: (name) => {
        const read = this.#reader(name);
        return read && { rows: (player) => membersOf(read(player)), resolveField: fieldOf };
      },
      suggestions: this.#features
        .entries()
        .flatMap(([name, { feature }]) => Object.keys(feature.defaults).map((field) => `${name}.${field}`)),
    };
  }

  #reader(name: string): ((player: Player) => unknown) | undefined {
    const [head = '', ...path] = name.split('.');
    if (name.startsWith(CLAIMS)) {
      const whole = [name.slice(CLAIMS.length)];
      return ({ identity }) => {
        const named = follow(identity?.claims, whole);
        const claim = named === MISSING ? follow(identity?.claims, path) : named;
        return claim === false ? MISSING : claim;
      };
    }
    const feature = this.#features.get(head)?.feature;
    const [field] = path;
    if (!feature || field === undefined || !Object.hasOwn(feature.defaults, field)) return undefined;
    return (player) => follow(player.get(feature), path);
  }
}
