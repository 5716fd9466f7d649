import { useState } from 'preact/hooks';
import { messageOf } from '../../src/wire/index.js';
import { call, codeOf } from '../admin-api.js';
import { signIn, forgetCredential } from './credential.js';

const WRONG = 'That is not the admin token, or a named one.';

async function tryToken(token: string): Promise<void> {
  // A header cannot carry other letters, and no token has them.
  if (!/^[!-~]+$/.test(token)) return forgetCredential(WRONG);
  await call('GET dashboard/operator', undefined, token).then(
    () => signIn(token),
    (error: unknown) => forgetCredential(codeOf(error) === 'unauthorized' ? WRONG : messageOf(error)),
  );
}

export function SignIn({ reason }: { reason: string }) {
  const [token, setToken] = useState('');
  return (
    <form
      class="sign-in panel stack"
      onSubmit={(event) => {
        event.preventDefault();
        void tryToken(token.trim());
      }}
    >
      <h1>Realmgate</h1>
      <label class="field">
        Admin token
        <input
          type="password"
          autocomplete="current-password"
          autofocus
          required
          value={token}
          onInput={({ currentTarget }) => setToken(currentTarget.value)}
        />
      </label>
      <p class="bad" role="alert">
        {reason}
      </p>
      <button class="primary">Sign in</button>
      <p class="faint">
        Give your own named token, or the admin token. That is <code>REALMGATE_ADMIN_TOKEN</code>, or else in the file{' '}
        <code>admin-token</code> in the server's data folder. This tab keeps it until it closes.
      </p>
    </form>
  );
}
