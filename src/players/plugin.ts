import { Admission } from '../admission/index.js';
import { Game } from '../game/index.js';
import { Operations, Stop, type Module, type Plugin } from '../plugins/index.js';
import { Meters } from '../stats/index.js';
import { Data } from '../store/index.js';
import { saveEveryone } from './holding/last-saves.js';
import type { Resident } from './holding/resident.js';
import { keepUnsaved, replayUnsaved } from './holding/unsaved.js';
import { addGuestRoute } from './identity/guests.js';
import { handleOperations } from './operations.js';
import { assemble, type Parts } from './parts.js';
import { Players } from './players.js';
import { redPoints } from './red-points.js';
import { playersFor } from './service.js';
import type { PlayersConfig } from './settings.js';

function endBannedSessions(game: Game, { policy, logins }: Parts): void {
  for (const { sessions } of game.channels.values()) {
    for (const session of sessions.values()) {
      const ban = policy.bans.get(session.identity?.id) ?? policy.bans.get(logins.residentOf(session)?.id);
      if (ban) session.close('banned', ban.message);
    }
  }
}

function addMeters(meters: Meters, { roster }: Parts): void {
  const count = (test: (resident: Resident) => boolean) => () => roster.all().filter(test).length;
  meters.add({ name: 'realmgate_players', help: 'Players online', read: count(({ isOnline }) => isOnline) });
  meters.add({
    name: 'realmgate_players_unsaved',
    help: 'Players whose last save failed',
    read: count(({ saver }) => saver.hasFailed),
  });
}

export function playersPlugin(config: PlayersConfig): Plugin {
  const players: Module = (context) => {
    const { provide, use, has, after, log, signal } = context;
    let parts: Parts | undefined;
    const assembled = () => (parts ??= assemble(config, context));

    return {
      awake: () => provide(Players, (scope) => playersFor(scope, assembled(), () => use(Game))),
      async init() {
        const { store, guests, policy, identities, logins } = assembled();
        // A gateway has this plugin for guest tokens, rules and operations, and may have no game.
        const game = has(Game) ? use(Game) : undefined;
        use(Admission).setLogin(logins.steps);
        if (game) logins.follow(game, after, config.limits.login_seconds);
        handleOperations(use(Operations), assembled());
        if (game) addMeters(use(Meters), assembled());
        const { folder } = use(Data);
        if (folder) await replayUnsaved(folder, store, log);
        if (config.auth) await policy.require(config.auth);
        await policy.follow(signal, () => game && endBannedSessions(game, assembled()));
        addGuestRoute(context, guests, config.limits.guests_per_hour, () => identities.allowsGuests);
      },
      checkConfig() {
        const { rulebook } = assembled();
        rulebook.checkDeclared();
        if (has(Game)) for (const { id, rule } of config.channels) if (rule) rulebook.check(rule, `channel "${id}"`);
      },
      // The sessions have ended by now, and the features' plugins are still there for their `logout`.
      async beforeShut() {
        const unsaved = parts ? await saveEveryone(parts.roster, use(Stop)) : [];
        if (unsaved.length > 0) throw await keepUnsaved(use(Data).folder, unsaved);
      },
      // An update that a plugin did not wait for is still made before the store closes.
      shut: () => parts?.updates.idle,
    };
  };
  return { name: 'players', modules: [players, redPoints] };
}
