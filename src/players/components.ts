import { Bans } from '../admission/index.js';
import { Directory, Processes } from '../directory/index.js';
import { throttledLog, type Context } from '../plugins/index.js';
import { Store } from '../store/index.js';
import { Calendar } from './data/calendar.js';
import { ChannelRules } from './guards/channel-rules.js';
import { RuleCompiler } from './guards/rule-compiler.js';
import { PlayerVocabulary } from './guards/vocabulary.js';
import { ChangeNotifier } from './loaded/change-notifier.js';
import { LoadedPlayers } from './loaded/loaded-players.js';
import { PlayerReader } from './loaded/player-reader.js';
import { answerAsHolder } from './loaded/remote-holder.js';
import { Guests } from './login/guests.js';
import { Identities } from './login/identities.js';
import { Logins } from './login/logins.js';
import { SharedAuth } from './login/shared-auth.js';
import { Registry } from './registry.js';
import { ReloadCheck } from './reload-check.js';
import type { PlayersConfig } from './settings.js';
import { Loans } from './transactions/loans.js';
import { Updates } from './transactions/updates.js';

/** Makes the plugin's objects, and gives each the others that it needs. */
export function createComponents({ auth, players, limits }: PlayersConfig, { use, log }: Context) {
  const [store, directory, processes] = [use(Store), use(Directory), use(Processes)];
  const registry = new Registry();
  const base = { store, processes, registry, limits, log, logError: throttledLog(log, 'error') };

  const calendar = new Calendar(players.resets);
  const changes = new ChangeNotifier(registry);
  const loaded = new LoadedPlayers({ ...base, calendar, changes, saveSeconds: players.save_seconds });
  const reader = new PlayerReader({ ...base, loaded });
  const loans = new Loans(loaded);
  const updates = new Updates({ ...base, loaded, loans });
  answerAsHolder(processes, loaded, loans);

  const ruleCompiler = new RuleCompiler(new PlayerVocabulary(registry));
  const channelRules = new ChannelRules({ ...base, directory, ruleCompiler, reader });
  const reloadCheck = new ReloadCheck(registry, ruleCompiler, loaded);

  const access = {
    guests: new Guests(store),
    sharedAuth: new SharedAuth(store),
    bans: new Bans(store, 'players.ban:'),
  };
  const identities = new Identities({ ...access, auth, warn: throttledLog(log) });
  const logins = new Logins({ ...base, identities, channelRules, loaded });

  return { ...base, ...access, loaded, reader, updates, ruleCompiler, reloadCheck, identities, logins };
}

export type Components = ReturnType<typeof createComponents>;
