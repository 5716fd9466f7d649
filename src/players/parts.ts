import { Directory, Processes } from '../directory/index.js';
import { sparingLog, type Context } from '../plugins/index.js';
import { Store } from '../store/index.js';
import { Calendar } from './data/calendar.js';
import { EntryRules } from './guards/entry-rules.js';
import { Rulebook } from './guards/rulebook.js';
import { PlayerVocabulary } from './guards/vocabulary.js';
import { answerAsHolder } from './holding/holders.js';
import { Loans } from './holding/loans.js';
import { Reach } from './holding/reach.js';
import type { House } from './holding/resident.js';
import { Roster } from './holding/roster.js';
import { Guests } from './identity/guests.js';
import { Identities } from './identity/identities.js';
import { Policy } from './identity/policy.js';
import { Logins, type Chooser } from './logins.js';
import { Names, Registry } from './registry.js';
import type { PlayersConfig } from './settings.js';
import { SwapCheck } from './swap-check.js';

/** Builds the parts of the plugin and joins them up. */
export function assemble(config: PlayersConfig, { use, log }: Context) {
  const [store, directory, processes] = [use(Store), use(Directory), use(Processes)];
  const complain = sparingLog(log, 'error');
  const registry = new Registry();

  const calendar = new Calendar(config.players.resets);
  const house: House = { registry, calendar, limits: config.limits, log, complain, touched: new Set() };
  const roster = new Roster(house, store, config.players.save_seconds);
  const loans = new Loans(roster);
  const reach = new Reach({ store, processes, registry, roster, loans });
  answerAsHolder(processes, roster, loans);

  const guests = new Guests(store);
  const policy = new Policy(store);
  const identities = new Identities(config, guests, policy, sparingLog(log));

  const rulebook = new Rulebook(new PlayerVocabulary(registry));
  const rules = new EntryRules({ directory, processes, rulebook, registry, reach, complain });
  const choosers = new Names<Chooser>('chooser of each');
  const logins = new Logins({ identities, rules, choosers, roster, reach, complain });
  const swaps = new SwapCheck(registry, rulebook, roster);
  return { swaps, store, processes, registry, roster, reach, guests, policy, identities, rulebook, choosers, logins };
}

export type Parts = ReturnType<typeof assemble>;
