import { messageOf } from '../../src/wire/index.js';
import { call, savedToken, TOKEN_KEY } from '../admin-api.js';
import { SharedState } from './shared-state.js';

/** Whether the page has a credential, and if it has lost or been refused one, why. */
export const access = new SharedState({ isSignedIn: savedToken() !== null, reason: '' });

export function signIn(credential: string): void {
  sessionStorage.setItem(TOKEN_KEY, credential);
  access.value = { isSignedIn: true, reason: '' };
}

export function signOut(reason = ''): void {
  sessionStorage.removeItem(TOKEN_KEY);
  access.value = { isSignedIn: false, reason };
}

/** Trades the secret of a single-use link for a credential, and takes it out of the address bar. */
export async function followLink(): Promise<void> {
  const [, secret] = /^#link=(.*)/.exec(location.hash) ?? [];
  if (secret === undefined) return;
  history.replaceState(null, '', location.pathname);
  try {
    signIn((await call<{ credential: string }>('POST dashboard/sign-in', { secret })).credential);
  } catch (error) {
    if (!access.value.isSignedIn) signOut(messageOf(error));
  }
}
