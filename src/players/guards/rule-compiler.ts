import type { Scope } from '../../plugins/index.js';
import { compileRule, type Rule, type RuleFailure, type Wording } from '../../rules/index.js';
import { messageOf, RealmgateError } from '../../wire/index.js';
import type { Player, PlayerRule } from '../players.js';
import { isAboutIdentity, type PlayerVocabulary } from './vocabulary.js';

type Messages = NonNullable<Wording['messages']>;

/** Operators can try any number of rules, so the compiled ones are forgotten now and then. */
const MOST_COMPILED = 10_000;
const THRESHOLDS = ['<', '<=', '>', '>=', 'between'];
const UNMET = 'You do not meet the requirements.';

/** Compiles rules about players, and again when the names that they can use have changed. */
export class RuleCompiler {
  readonly vocabulary: PlayerVocabulary;
  readonly messages = new Set<Messages>();
  /** Plugins' rules, which are checked once every plugin has added its names. */
  readonly #declared = new Set<{ source: string; plugin: string }>();
  readonly #compiled = new Map<string, Rule<Player>>();
  #revision = -1;
  #hasStarted = false;

  constructor(vocabulary: PlayerVocabulary) {
    this.vocabulary = vocabulary;
  }

  compile(source: string): Rule<Player> {
    const { revision } = this.vocabulary;
    if (revision !== this.#revision || this.#compiled.size > MOST_COMPILED) this.#compiled.clear();
    this.#revision = revision;
    let rule = this.#compiled.get(source);
    if (!rule) this.#compiled.set(source, (rule = compileRule(source, this.vocabulary.current())));
    return rule;
  }

  declare(scope: Scope, source: string): PlayerRule {
    // While plugins are starting, some of its names may be yet to come.
    if (!this.#hasStarted || !scope.isActive) scope.keep(this.#declared, { source, plugin: scope.plugin });
    else this.check(source, `plugin "${scope.plugin}"`);
    return this.rule(source);
  }

  /** Throws if a rule of this plugin, or of any, does not compile. */
  checkDeclared(only?: string): void {
    this.#hasStarted = true;
    for (const { source, plugin } of this.#declared)
      if (plugin === (only ?? plugin)) this.check(source, `plugin "${plugin}"`);
  }

  check(source: string, owner: string): void {
    try {
      this.compile(source);
    } catch (cause) {
      throw new RealmgateError('rule', `A rule of ${owner} is wrong: ${messageOf(cause)}`, { cause });
    }
  }

  rule(source: string): PlayerRule {
    return {
      source,
      test: (player) => this.compile(source).test(player),
      evaluate: (player) => this.compile(source).evaluate(player),
      explain: (player) => this.#explain(this.compile(source), player),
    };
  }

  /** Whether testing it takes the player's stored data. */
  needsData(source: string): boolean {
    const { values, sets, functions } = this.compile(source).reads;
    return ![...values, ...sets].every(isAboutIdentity) || functions.length > 0;
  }

  /** A rule may hold a password or a list of accounts, so it explains only thresholds and tests that have a template. */
  #explain(rule: Rule<Player>, player: Player): string | undefined {
    if (rule.test(player)) return undefined;
    const messages: Record<string, Messages[string]> = {};
    for (const [name, templates] of [...this.messages].flatMap((added) => Object.entries(added)))
      messages[name] = { ...messages[name], ...templates };
    const isPublic = ({ name, operator }: RuleFailure) =>
      name !== undefined &&
      (messages[name]?.[operator] !== undefined || (THRESHOLDS.includes(operator) && !isAboutIdentity(name)));
    const told = rule.failures(player, { messages }).filter(isPublic);
    return [...new Set(told.map(({ message }) => message))].join(', or ') || UNMET;
  }
}
