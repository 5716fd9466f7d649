import { z } from 'zod';
import type { Identity } from '../../admission/index.js';
import type { ChannelRow, Directory, Processes } from '../../directory/index.js';
import type { ThrottledLog } from '../../plugins/index.js';
import { RuleError } from '../../rules/index.js';
import { refuse, type Refusal } from '../../wire/index.js';
import { PlayerData } from '../data/player-data.js';
import { PlayerCopy } from '../data/player-copy.js';
import type { PlayerReader } from '../loaded/player-reader.js';
import type { Registry } from '../registry.js';
import type { RuleCompiler } from './rule-compiler.js';

const BROKEN = refuse('rule', 'The rule of this channel cannot be checked.');

/** A rule in front of a channel, and what those whom it keeps out are told. */
export interface ChannelRule {
  source: string;
  message: string | null;
}

interface ChannelRulesDeps {
  directory: Directory;
  processes: Processes;
  ruleCompiler: RuleCompiler;
  registry: Registry;
  reader: PlayerReader;
  logError: ThrottledLog;
}

/** The rules of hosts and channels. */
export class ChannelRules {
  readonly #deps: ChannelRulesDeps;

  constructor(deps: ChannelRulesDeps) {
    this.#deps = deps;
    const { directory, processes, ruleCompiler } = deps;
    processes.answer('players.vet_rule', (source) => Boolean(ruleCompiler.compile(z.string().parse(source))));
    directory.vetRules((source, channels) => this.#vet(source, channels));
  }

  /** The host's comes first, since maintenance is the better thing to hear. */
  of(channelId: string): ChannelRule[] {
    const { directory } = this.#deps;
    const channel = directory.channel(channelId);
    const host = channel && directory.host(channel.parent);
    const rules: ChannelRule[] = host?.rule ? [{ source: host.rule, message: host.message }] : [];
    if (channel?.rule) rules.push({ source: channel.rule, message: null });
    return rules;
  }

  /** Tests a copy of the player's latest data, so it disturbs nothing. Someone with no data has the defaults. */
  async check(rules: ChannelRule[], identity?: Identity, player?: string): Promise<Refusal | undefined> {
    const { ruleCompiler, registry, reader, logError } = this.#deps;
    let stored;
    for (const { source, message } of rules) {
      try {
        if (player !== undefined && ruleCompiler.needsData(source)) stored ??= await reader.latest(player);
        const copy = new PlayerCopy(player ?? '', new PlayerData(stored?.features ?? {}), registry, identity);
        const why = ruleCompiler.rule(source).explain(copy);
        if (why !== undefined) return refuse('rule', message || why);
      } catch (error) {
        if (!(error instanceof RuleError)) throw error;
        logError({ cause: error.message }, 'Refused a client, since a rule cannot be checked');
        return message ? refuse('rule', message) : BROKEN;
      }
    }
    return undefined;
  }

  /** Each owner has its own plugins, and so its own names. With none running, the names here decide. */
  async #vet(source: string, channels: ChannelRow[]): Promise<void> {
    const { processes, ruleCompiler } = this.#deps;
    const owners = new Set(channels.flatMap(({ owner }) => (owner && processes.isReachable(owner) ? owner : [])));
    // An external channel's rule is checked by the gateways.
    const isCheckedHere = owners.has(processes.self) || channels.some(({ owner }) => owner === null);
    try {
      ruleCompiler.compile(source);
    } catch (error) {
      const mayBeKnownThere = error instanceof RuleError && error.kind === 'unknown-name' && owners.size > 0;
      if (!mayBeKnownThere || isCheckedHere) throw error;
    }
    owners.delete(processes.self);
    await Promise.all([...owners].map((owner) => processes.ask(owner, 'players.vet_rule', source)));
  }
}
