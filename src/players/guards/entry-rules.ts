import { z } from 'zod';
import type { Identity } from '../../admission/index.js';
import type { ChannelRow, Directory, Processes } from '../../directory/index.js';
import type { ThrottledLog } from '../../plugins/index.js';
import { RuleError } from '../../rules/index.js';
import { refuse, type Refusal } from '../../wire/index.js';
import { PlayerData } from '../data/player-data.js';
import { Copy } from '../reaching/copy.js';
import type { Reach } from '../reaching/reach.js';
import type { Registry } from '../registry.js';
import type { Rulebook } from './rulebook.js';

const BROKEN = refuse('rule', 'The rule of this channel cannot be checked.');

/** A rule in front of a channel, and what those whom it keeps out are told. */
export interface EntryRule {
  source: string;
  message: string | null;
}

interface Surroundings {
  directory: Directory;
  processes: Processes;
  rulebook: Rulebook;
  registry: Registry;
  reach: Reach;
  complain: ThrottledLog;
}

/** The rules of hosts and channels. */
export class EntryRules {
  readonly #around: Surroundings;

  constructor(surroundings: Surroundings) {
    this.#around = surroundings;
    const { directory, processes, rulebook } = surroundings;
    processes.answer('players.vet_rule', (source) => Boolean(rulebook.compile(z.string().parse(source))));
    directory.vetRules((source, channels) => this.#vet(source, channels));
  }

  /** The host's comes first, since maintenance is the better thing to hear. */
  of(channelId: string): EntryRule[] {
    const { directory } = this.#around;
    const channel = directory.channel(channelId);
    const host = channel && directory.host(channel.parent);
    const rules: EntryRule[] = host?.rule ? [{ source: host.rule, message: host.message }] : [];
    if (channel?.rule) rules.push({ source: channel.rule, message: null });
    return rules;
  }

  /** Tests a copy of the player's latest data, so it disturbs nothing. Someone with no data has the defaults. */
  async screen(rules: EntryRule[], identity?: Identity, player?: string): Promise<Refusal | undefined> {
    const { rulebook, registry, reach, complain } = this.#around;
    let stored;
    for (const { source, message } of rules) {
      try {
        if (player !== undefined && rulebook.needsData(source)) stored ??= await reach.peek(player);
        const copy = new Copy(player ?? '', new PlayerData(stored?.features ?? {}), registry, identity);
        const why = rulebook.rule(source).explain(copy);
        if (why !== undefined) return refuse('rule', message || why);
      } catch (error) {
        if (!(error instanceof RuleError)) throw error;
        complain({ cause: error.message }, 'Refused a client, since a rule cannot be checked');
        return message ? refuse('rule', message) : BROKEN;
      }
    }
    return undefined;
  }

  /** Each owner has its own plugins, and so its own names. With none running, the names here decide. */
  async #vet(source: string, channels: ChannelRow[]): Promise<void> {
    const { processes, rulebook } = this.#around;
    const owners = new Set(channels.flatMap(({ owner }) => (owner && processes.isReachable(owner) ? owner : [])));
    // An external channel's rule is checked by the gateways.
    const isCheckedHere = owners.has(processes.self) || channels.some(({ owner }) => owner === null);
    try {
      rulebook.compile(source);
    } catch (error) {
      const mayBeKnownThere = error instanceof RuleError && error.kind === 'unknown-name' && owners.size > 0;
      if (!mayBeKnownThere || isCheckedHere) throw error;
    }
    owners.delete(processes.self);
    await Promise.all([...owners].map((owner) => processes.ask(owner, 'players.vet_rule', source)));
  }
}
