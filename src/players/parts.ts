import { Directory, Processes } from '../directory/index.js';
import { throttledLog, type Context } from '../plugins/index.js';
import { Store } from '../store/index.js';
import { Calendar } from './data/calendar.js';
import { EntryRules } from './guards/entry-rules.js';
import { Rulebook } from './guards/rulebook.js';
import { Screening, type Chooser } from './guards/screening.js';
import { PlayerVocabulary } from './guards/vocabulary.js';
import { Roster } from './holding/roster.js';
import { Guests } from './identity/guests.js';
import { Identities } from './identity/identities.js';
import { Policy } from './identity/policy.js';
import { Changes } from './live/changes.js';
import { Logins } from './logins.js';
import { Loans } from './reaching/loans.js';
import { Reach } from './reaching/reach.js';
import { answerAsHolder } from './reaching/remote-holder.js';
import { Updates } from './reaching/updates.js';
import { Names, Registry } from './registry.js';
import type { PlayersConfig } from './settings.js';
import { SwapCheck } from './swap-check.js';

/** Builds the parts of the plugin and joins them up. */
export function assemble(config: PlayersConfig, { use, log }: Context) {
  const [store, directory, processes] = [use(Store), use(Directory), use(Processes)];
  const complain = throttledLog(log, 'error');
  const registry = new Registry();

  const calendar = new Calendar(config.players.resets);
  const house = { registry, calendar, changes: new Changes(registry), limits: config.limits, log, complain };
  const roster = new Roster(house, store, config.players.save_seconds);
  const loans = new Loans(roster);
  const reach = new Reach({ store, processes, registry, roster });
  const updates = new Updates({ store, processes, registry, roster, loans });
  answerAsHolder(processes, roster, loans);

  const guests = new Guests(store);
  const policy = new Policy(store);
  const identities = new Identities(config, guests, policy, throttledLog(log));

  const rulebook = new Rulebook(new PlayerVocabulary(registry));
  const rules = new EntryRules({ directory, processes, rulebook, registry, reach, complain });
  const choosers = new Names<Chooser>('chooser of each');
  const screening = new Screening(identities, rules, choosers);
  const logins = new Logins({ screening, roster, reach, complain });
  const swaps = new SwapCheck(registry, rulebook, roster);
  return {
    swaps,
    store,
    processes,
    registry,
    roster,
    reach,
    updates,
    guests,
    policy,
    identities,
    rulebook,
    choosers,
    logins,
  };
}

export type Parts = ReturnType<typeof assemble>;
