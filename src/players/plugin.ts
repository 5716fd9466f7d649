import { Admission } from '../admission/index.js';
import { Game } from '../game/index.js';
import { Operations, Stop, type Context, type Module, type Plugin } from '../plugins/index.js';
import { Meters } from '../stats/index.js';
import { Data } from '../store/index.js';
import { accountsModule } from './accounts/module.js';
import { handleStoredPlayers } from './admin/player-operations.js';
import { handleRecords } from './admin/record-operations.js';
import type { LoadedPlayer } from './loaded/loaded-player.js';
import { keepUnsaved, replayUnsaved } from './saving/unsaved-file.js';
import { addGuestRoute } from './login/guests.js';
import { handleOperations } from './operations.js';
import { createComponents, type Components } from './components.js';
import { Players } from './players.js';
import { Records } from './records/records.js';
import { recordsFor } from './records/service.js';
import { redPoints } from './red-points.js';
import { playersFor } from './service.js';
import type { PlayersConfig } from './settings.js';

const RETRY_DELETIONS_MS = 10_000;

function endBannedSessions(game: Game, { bans, logins }: Components): void {
  for (const { sessions } of game.channels.values()) {
    for (const session of sessions.values()) {
      const { id, subject } = session.identity ?? {};
      const ban = bans.get(id) ?? bans.get(subject) ?? bans.get(logins.start(session)?.id);
      if (ban) session.close('banned', ban.message);
    }
  }
}

function addMeters(meters: Meters, { loaded }: Components): void {
  const count = (test: (player: LoadedPlayer) => boolean) => () => loaded.all().filter(test).length;
  meters.add({ name: 'realmgate_players', help: 'Players online', read: count(({ isOnline }) => isOnline) });
  meters.add({
    name: 'realmgate_players_unsaved',
    help: 'Players whose last save failed',
    read: count(({ saver }) => saver.hasFailed),
  });
}

export function playersPlugin(config: PlayersConfig): Plugin {
  /** A plugin's modules share one context, which is new at each start. */
  const made = new WeakMap<Context, Components>();
  function componentsOf(context: Context): Components {
    const components = made.get(context) ?? createComponents(config, context);
    made.set(context, components);
    return components;
  }

  const accounts = accountsModule(config.auth?.accounts, componentsOf);
  const players: Module = (context) => {
    const { provide, use, has, after, every, log, signal } = context;
    let created: Components | undefined;
    const components = () => (created ??= componentsOf(context));

    return {
      awake() {
        provide(Players, (scope) => playersFor(scope, components(), () => use(Game)));
        provide(Records, (scope) => recordsFor(scope, components()));
      },
      async init() {
        const { store, guests, sharedAuth, bans, identities, logins } = components();
        // A gateway has this plugin for guest tokens, rules and operations, and may have no game.
        const game = has(Game) ? use(Game) : undefined;
        use(Admission).setLogin(logins.steps);
        if (game) logins.followSessions(game, after, config.limits.login_seconds);
        game?.setPlayerLookup((session) => logins.start(session)?.id);
        handleOperations(use(Operations), components());
        handleStoredPlayers(use(Operations), components(), game !== undefined);
        handleRecords(use(Operations), components());
        if (game) addMeters(use(Meters), components());
        const { folder } = use(Data);
        if (folder) await replayUnsaved(folder, store, log);
        await sharedAuth.start(config.auth, signal);
        await bans.follow(signal, () => game && endBannedSessions(game, components()));
        addGuestRoute(context, guests, config.limits.guests_per_hour, () => identities.allowsGuests);
      },
      checkConfig() {
        const { ruleCompiler } = components();
        ruleCompiler.checkDeclared();
        if (has(Game))
          for (const { id, rule } of config.channels) if (rule) ruleCompiler.check(rule, `channel "${id}"`);
      },
      readyExecute() {
        const { deletions } = components();
        after(0, () => deletions.retry());
        every(RETRY_DELETIONS_MS, () => deletions.retry());
      },
      // The sessions have ended by now, and the features' plugins are still there for their `logout`.
      async beforeShut() {
        const unsaved = created ? await created.loaded.stop(use(Stop)) : [];
        if (unsaved.length > 0) throw await keepUnsaved(use(Data).folder, unsaved);
      },
      // A transaction that a plugin did not wait for is still made before the store closes.
      shut: () => created?.transactions.idle,
    };
  };
  return { name: 'players', modules: [players, redPoints, accounts] };
}
