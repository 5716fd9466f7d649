import type { Operator } from '../../src/admin/index.js';
import type { Access } from '../../src/plugins/index.js';
import { allows } from '../../src/plugins/operations/operation.js';
import { messageOf } from '../../src/wire/index.js';
import { call, codeOf, forgetToken, savedToken, TOKEN_KEY } from '../admin-api.js';
import { SharedState } from './shared-state.js';

/** Whether the page has a credential, and if it has lost or been refused one, why. */
export const access = new SharedState({ isSignedIn: savedToken() !== null, reason: '' });

/** Whose credential it is, once the server has said. */
export const operator = new SharedState<Operator | undefined>(undefined);

/** The page offers only what the server would allow. */
export const may = (needed: Access): boolean => operator.value !== undefined && allows(operator.value.access, needed);

export function signIn(credential: string): void {
  sessionStorage.setItem(TOKEN_KEY, credential);
  operator.value = undefined;
  access.value = { isSignedIn: true, reason: '' };
}

export function forgetCredential(reason = ''): void {
  forgetToken();
  operator.value = undefined;
  access.value = { isSignedIn: false, reason };
}

/** Calls the server, and goes back to the sign-in if that no longer takes the credential. */
export async function callSignedIn<Answer>(line: string, body?: object): Promise<Answer> {
  const credential = savedToken();
  try {
    return await call<Answer>(line, body);
  } catch (error) {
    if (codeOf(error) === 'unauthorized' && credential !== null && credential === savedToken())
      forgetCredential('Your sign-in has ended, or the token has changed.');
    throw error;
  }
}

/** A link's credential also ends on the server, and so in every tab that has a copy. */
export async function signOut(): Promise<void> {
  const ending = call('POST dashboard/sign-out', {});
  forgetCredential();
  await ending.catch((error: unknown) => {
    if (codeOf(error) === 'unauthorized' || access.value.isSignedIn) return;
    forgetCredential(`This tab is signed out, but others may not be. ${messageOf(error)}`);
  });
}

/** Trades the secret of a single-use link for a credential, and takes it out of the address bar. */
export async function followLink(): Promise<void> {
  const [, secret] = /^#link=(.*)/.exec(location.hash) ?? [];
  if (secret === undefined) return;
  history.replaceState(null, '', location.pathname);
  try {
    signIn((await call<{ credential: string }>('POST dashboard/sign-in', { secret })).credential);
  } catch (error) {
    if (!access.value.isSignedIn) forgetCredential(messageOf(error));
  }
}
