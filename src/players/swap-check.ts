import type { Scope } from '../plugins/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { PlayerData } from './data/player-data.js';
import { versionOf, type Feature } from './feature.js';
import type { Rulebook } from './guards/rulebook.js';
import type { Roster } from './holding/roster.js';
import type { Registry } from './registry.js';

/** Fails a reload whose rules do not compile, or whose features cannot take the online players' data. */
export class SwapCheck {
  readonly #registry: Registry;
  readonly #rulebook: Rulebook;
  readonly #roster: Roster;
  readonly #withdrawals = new WeakMap<Scope, () => void>();

  constructor(registry: Registry, rulebook: Rulebook, roster: Roster) {
    this.#registry = registry;
    this.#rulebook = rulebook;
    this.#roster = roster;
  }

  /** Staged code is installed in order, so the check moves behind each thing that it has to see. */
  after<Added>(scope: Scope, added: Added): Added {
    if (scope.isActive) return added;
    let isDue = true;
    this.#withdrawals.get(scope)?.();
    const withdraw = scope.register(() => {
      // Not again when this code is put back after a later reload has failed.
      if (isDue) this.#check(scope);
      isDue = false;
      return () => undefined;
    });
    this.#withdrawals.set(scope, withdraw);
    return added;
  }

  #check(scope: Scope): void {
    this.#rulebook.checkDeclared(scope.plugin);
    for (const [, added] of this.#registry.features.entries()) if (added.scope === scope) this.#rehearse(added.feature);
  }

  #rehearse(feature: Feature): void {
    for (const resident of this.#roster.all()) {
      const open = resident.data.parts.get(feature.name)?.feature;
      if (resident.isGone || (open && versionOf(open) === versionOf(feature))) continue;
      try {
        new PlayerData(resident.saver.snapshot()).open(feature);
      } catch (cause) {
        const message = `The online player ${JSON.stringify(resident.id)} stands in the way. ${messageOf(cause)}`;
        throw new RealmgateError('plugin', message, { cause });
      }
    }
  }
}
