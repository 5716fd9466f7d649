import { z } from 'zod';
import { Admission } from '../../admission/index.js';
import { failureOf, Http } from '../../http/index.js';
import { AddressLimits, TOO_FAST, type ClientAddress } from '../../net/index.js';
import { validate, type Context } from '../../plugins/index.js';
import { ERROR_STATUS } from '../../wire/index.js';
import type { Components } from '../components.js';
import { BAD_TOKEN } from '../login/jwt.js';
import type { AccountSettings } from '../settings.js';
import { link } from './links.js';
import type { PasswordAccounts } from './password-accounts.js';
import { AccountError, accountErrorOf, problem, refusalError, throwIfRefused } from './problems.js';
import { identityOf, issueToken, readToken, type Authenticated } from './tokens.js';

const BODY_BYTES = 16 * 1024;
const text = z.string();

export function addAccountRoutes(
  { use }: Context,
  { store, guests, identities, limits, logError }: Components,
  accounts: PasswordAccounts,
  settings: AccountSettings,
): void {
  const [http, admission] = [use(Http), use(Admission)];
  const { accounts_per_hour: perHour } = limits;
  const registrations = use(AddressLimits).rate('accounts_per_hour', perHour / 3600, perHour);

  function errorFor(error: unknown): AccountError {
    if (error instanceof AccountError) return error;
    const { code, message } = failureOf(error);
    if (code === 'limit') return new AccountError(code, TOO_FAST.message, TOO_FAST);
    if (code === 'invalid') return new AccountError(code, `The request is malformed: ${message}`);
    return accountErrorOf(error, logError);
  }

  function post<Shape extends z.ZodRawShape>(
    path: string,
    shape: Shape,
    answer: (request: z.output<z.ZodObject<Shape>>, from: ClientAddress) => Promise<object>,
  ): void {
    const request = z.object(shape);
    http.route({
      method: 'POST',
      url: `/lobby/accounts/${path}`,
      bodyLimit: BODY_BYTES,
      async handler({ body, raw }, reply) {
        const from = http.callerOf(raw);
        throwIfRefused(admission.checkAddress(from.address));
        return reply.header('cache-control', 'no-store').send(await answer(validate(request, body), from));
      },
      errorHandler(error, _, reply) {
        const { code, refusal } = errorFor(error);
        admission.countRefusal(refusal);
        void reply.code(ERROR_STATUS[code]).send(refusal);
      },
    });
  }

  /** Only someone who has proved who they are hears of a ban. */
  function answerFor(authenticated: Authenticated) {
    throwIfRefused(identities.check(identityOf(authenticated)));
    return issueToken(authenticated, settings.token_days);
  }

  async function guestIdOf(token: string): Promise<string> {
    const guest = await guests.verify(token);
    if (!guest) throw refusalError(BAD_TOKEN);
    throwIfRefused(identities.checkBan(guest.id));
    return guest.id;
  }

  // Serialisers such as Unity's write null or "" for a field that was never set.
  post('register', { name: text, password: text, guest: text.nullish() }, async ({ name, password, guest }, from) => {
    if (!settings.registration) throw problem('closed', 'This game takes no new accounts.');
    if (!registrations.take(from))
      throw new AccountError('limit', 'Your address has made too many accounts.', { limit: 'accounts_per_hour' });
    return answerFor(await accounts.register(name, password, from, guest ? await guestIdOf(guest) : undefined));
  });

  post('login', { name: text, password: text }, async ({ name, password }, from) =>
    answerFor(await accounts.logIn(name, password, from)),
  );

  post('password', { token: text, password: text, new_password: text }, async (request, from) => {
    const own = await readToken(store, request.token);
    if ('status' in own) throw refusalError(own);
    const changed = await accounts.changePassword(own, [request.password, request.new_password], from);
    return issueToken(changed, settings.token_days);
  });

  post('link', { token: text, guest: text }, async ({ token, guest }, { address, exempt }) => {
    const id = await guestIdOf(guest);
    const identity = (await identities.identify({ address, exempt, request: { token } })) ?? BAD_TOKEN;
    if ('status' in identity) throw refusalError(identity);
    throwIfRefused(identity.guest ? BAD_TOKEN : identities.check(identity));
    await link(store, id, identity);
    return { id };
  });
}
