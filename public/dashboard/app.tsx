import { useEffect } from 'preact/hooks';
import { codeOf } from '../admin-api.js';
import { access, signOut } from './credential.js';
import { closeDialog, Dialogs } from './dialog.js';
import { place } from './place.js';
import { toast, usePolled } from './server.js';
import { SignIn } from './sign-in.js';
import { clearConsole, Console } from './views/console.js';
import { Overview } from './views/overview.js';
import { Players } from './views/players.js';
import { Server } from './views/server.js';
import { Rooms } from './views/rooms.js';
import { Sessions } from './views/sessions.js';

const VIEWS = [
  { id: 'overview', title: 'Overview', View: Overview },
  { id: 'sessions', title: 'Sessions', View: Sessions },
  { id: 'rooms', title: 'Rooms', View: Rooms },
  { id: 'players', title: 'Players', View: Players },
  { id: 'server', title: 'Server', View: Server },
  { id: 'console', title: 'Console', View: Console },
] as const;
const TOAST_MS = 5000;

function Toast() {
  const shown = toast.use();
  useEffect(() => {
    const timer = shown?.isBad ? undefined : setTimeout(() => (toast.value = undefined), TOAST_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div class="toast" role="status">
      {shown && (
        <p class={shown.isBad ? 'panel bad' : 'panel'}>
          {shown.text}
          {shown.isBad && <button onClick={() => (toast.value = undefined)}>Dismiss</button>}
        </p>
      )}
    </div>
  );
}

function Header({ current }: { current: (typeof VIEWS)[number] }) {
  const { data, at, error } = usePolled<{ problems: string[] }>('GET readyz');
  const isLost = codeOf(error) === 'lost';
  const problems = data?.problems.join(' ');
  const [tone, word] = isLost ? ['bad', 'No connection'] : problems ? ['warn', 'Not ready'] : ['good', 'Live'];
  useEffect(() => {
    document.title = `${word === 'Live' ? current.title : word} · Realmgate`;
    document.body.classList.toggle('lost', isLost);
  }, [word, current]);
  return (
    <header>
      <div class="bar">
        <h1>Realmgate</h1>
        {(data ?? isLost) && <span class={`badge state ${tone}`}>{word}</span>}
        <nav aria-label="Views">
          {VIEWS.map(({ id, title }) => (
            <a key={id} href={`#${id}`} aria-current={id === current.id ? 'page' : undefined}>
              {title}
            </a>
          ))}
        </nav>
        <a class="quiet" href="../inspector/" target="_blank" rel="opener">
          Inspector
        </a>
        <button class="quiet" onClick={() => signOut()}>
          Sign out
        </button>
      </div>
      <p class={`banner ${tone}`} role="alert">
        {isLost
          ? `Lost the server. ${at ? `This is how it stood at ${at.toLocaleTimeString()}. ` : ''}Trying again…`
          : problems}
      </p>
    </header>
  );
}

export function App() {
  const { isSignedIn, reason } = access.use();
  const { view } = place.use();
  useEffect(() => () => [clearConsole, closeDialog].forEach((forget) => forget()), [isSignedIn]);
  if (!isSignedIn) return <SignIn reason={reason} />;
  const current = VIEWS.find(({ id }) => id === view) ?? VIEWS[0];
  return (
    <>
      <Header current={current} />
      <main>
        <current.View />
      </main>
      <Dialogs />
      <Toast />
    </>
  );
}
