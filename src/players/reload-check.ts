import type { Scope } from '../plugins/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { PlayerData } from './data/player-data.js';
import { versionOf, type Feature } from './feature.js';
import type { RuleCompiler } from './guards/rule-compiler.js';
import type { LoadedPlayers } from './loaded/loaded-players.js';
import type { Registry } from './registry.js';

/** Fails a reload whose rules do not compile, or whose features cannot take the online players' data. */
export class ReloadCheck {
  readonly #registry: Registry;
  readonly #ruleCompiler: RuleCompiler;
  readonly #loaded: LoadedPlayers;
  readonly #checked = new WeakSet<Scope>();

  constructor(registry: Registry, ruleCompiler: RuleCompiler, loaded: LoadedPlayers) {
    this.#registry = registry;
    this.#ruleCompiler = ruleCompiler;
    this.#loaded = loaded;
  }

  /** Has new code checked, once it has added something. Returns `added`. */
  after<Added>(scope: Scope, added: Added): Added {
    if (scope.isActive || this.#checked.has(scope)) return added;
    this.#checked.add(scope);
    scope.checkAtSwap(() => this.#check(scope));
    return added;
  }

  #check(scope: Scope): void {
    this.#ruleCompiler.checkDeclared(scope.plugin);
    for (const [, added] of this.#registry.features.entries())
      if (added.scope === scope) this.#testUpgrade(added.feature);
  }

  #testUpgrade(feature: Feature): void {
    for (const player of this.#loaded.all()) {
      const open = player.data.opened.get(feature.name)?.feature;
      if (player.isUnloading || (open && versionOf(open) === versionOf(feature))) continue;
      try {
        new PlayerData(player.saver.snapshot()).open(feature);
      } catch (cause) {
        const message = `The online player ${JSON.stringify(player.id)} stands in the way. ${messageOf(cause)}`;
        throw new RealmgateError('plugin', message, { cause });
      }
    }
  }
}
