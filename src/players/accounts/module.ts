import { z } from 'zod';
import { Cluster } from '../../cluster/index.js';
import { Game } from '../../game/index.js';
import { AddressLimits } from '../../net/index.js';
import { Operations, throttledLog, validate, type Context, type Module } from '../../plugins/index.js';
import { RealmgateError } from '../../wire/index.js';
import type { Components } from '../components.js';
import type { AccountSettings } from '../settings.js';
import { Accounts } from './accounts.js';
import { EndedLogins } from './ended-logins.js';
import { GuessLimits } from './guess-limits.js';
import { joinChecks } from './join-checks.js';
import { keyOf } from './names.js';
import { handleAccountOperations } from './operations.js';
import { PasswordAccounts } from './password-accounts.js';
import { accountErrorOf, problem } from './problems.js';
import { addAccountRoutes } from './routes.js';
import { readAccount, readIdUse, withoutSecrets } from './stored-accounts.js';
import { identityOf } from './tokens.js';

const REMOVE_OLD_MS = 3_600_000;
/** A plugin may pass on whatever a client's request holds. */
const typed = z.object({ name: z.string(), password: z.string() });

function serviceOf({ store, identities, logError }: Components, accounts: PasswordAccounts): Accounts {
  return {
    async check(name, password, { address, exempt = false }) {
      if (!typed.safeParse({ name, password }).success)
        return problem('wrong_password', 'You need a name and a password.').refusal;
      try {
        const identity = identityOf(await accounts.logIn(name, password, { address, exempt }));
        return identities.check(identity) ?? identity;
      } catch (error) {
        return accountErrorOf(error, logError).refusal;
      }
    },
    async create(name, password) {
      validate(typed, { name, password });
      return withoutSecrets((await accounts.register(name, password)).account);
    },
    async find(name) {
      const found = await readAccount(store, keyOf(name));
      return found && withoutSecrets(found);
    },
    async setPassword(name, password) {
      validate(typed, { name, password });
      return withoutSecrets(await accounts.setPassword(name, password));
    },
    delete: async (name) => withoutSecrets(await accounts.delete(name)),
    idOf: async (subject) => (await readIdUse(store, subject))?.guest ?? subject,
  };
}

function closeEndedSessions({ channels }: Game, ended: EndedLogins): void {
  for (const { sessions } of channels.values()) {
    for (const session of sessions.values()) {
      const refusal = session.identity && ended.check(session.identity);
      if (refusal) session.close('kicked', refusal.message);
    }
  }
}

/** Without settings it takes no passwords, and checks joins only once another process has accounts. */
export function accountsModule(
  settings: AccountSettings | undefined,
  componentsOf: (context: Context) => Components,
): Module {
  return (context) => {
    const { provide, use, has, after, every, log, signal } = context;
    let service: Accounts | undefined;
    return {
      awake: () =>
        provide(Accounts, () => {
          if (service) return service;
          throw new RealmgateError('config', 'Accounts are off. Add `auth: { accounts: true }` to the configuration.');
        }),
      async init() {
        const components = componentsOf(context);
        const { store, identities, limits } = components;
        const game = has(Game) ? use(Game) : undefined;
        const ended = new EndedLogins(store);
        identities.accountChecks = joinChecks(store, ended);
        await ended.follow(signal, () => game && closeEndedSessions(game, ended));
        if (!settings) return;
        const guesses = new GuessLimits(use(Cluster), use(AddressLimits), limits, throttledLog(log));
        const accounts = new PasswordAccounts(store, settings, guesses);
        service = serviceOf(components, accounts);
        addAccountRoutes(context, components, accounts, settings);
        handleAccountOperations(use(Operations), components, accounts);
        after(0, () => ended.removeOld());
        every(REMOVE_OLD_MS, () => ended.removeOld());
      },
    };
  };
}
