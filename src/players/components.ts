import { Bans } from '../admission/index.js';
import { Cluster } from '../cluster/index.js';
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
import { StoredRecords } from './records/stored-records.js';
import { Registry } from './registry.js';
import { ReloadCheck } from './reload-check.js';
import type { PlayersConfig } from './settings.js';
import { Deletions } from './transactions/deletions.js';
import { answerHolds } from './transactions/remote-holds.js';
import { Transactions } from './transactions/transactions.js';

/** Makes the plugin's objects, and gives each the others that it needs. */
export function createComponents({ auth, players, limits }: PlayersConfig, { use, log, signal }: Context) {
  const [store, directory, processes] = [use(Store), use(Directory), use(Processes)];
  const registry = new Registry();
  const base = { store, processes, registry, limits, log, logError: throttledLog(log, 'error') };

  const calendar = new Calendar(players.resets);
  const changes = new ChangeNotifier(registry);
  const loaded = new LoadedPlayers({ ...base, calendar, changes, saveSeconds: players.save_seconds });
  const reader = new PlayerReader({ ...base, loaded });
  answerAsHolder(processes, loaded);

  const cluster = use(Cluster);
  const records = new StoredRecords(store, cluster, signal);
  const deletions = new Deletions(base);
  processes.onChange(() => deletions.expectNotes());
  const transactions = new Transactions({ ...base, loaded, records, deletions });
  answerHolds(processes, loaded, limits.turn_seconds);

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

  return {
    ...base,
    ...access,
    loaded,
    reader,
    cluster,
    records,
    deletions,
    transactions,
    ruleCompiler,
    reloadCheck,
    identities,
    logins,
  };
}

export type Components = ReturnType<typeof createComponents>;
