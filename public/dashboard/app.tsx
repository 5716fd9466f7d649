import type { FunctionComponent } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Operator } from '../../src/admin/index.js';
import type { Access } from '../../src/plugins/index.js';
import { codeOf } from '../admin-api.js';
import { access, may, operator, signOut } from './credential.js';
import { closeDialog, Dialogs } from './dialog.js';
import { place } from './place.js';
import { toast, usePolled } from './server.js';
import { SignIn } from './sign-in.js';
import { Accounts } from './views/accounts.js';
import { Bans } from './views/bans.js';
import { clearConsole, Console } from './views/console.js';
import { Entities } from './views/entities.js';
import { Audit, Errors } from './views/log.js';
import { Overview } from './views/overview.js';
import { Players } from './views/players.js';
import { Rankings } from './views/rankings.js';
import { Records } from './views/records.js';
import { Server } from './views/server.js';
import { Rooms } from './views/rooms.js';
import { Sessions } from './views/sessions.js';
import { Tokens } from './views/tokens.js';

interface ViewEntry {
  id: string;
  title: string;
  View: FunctionComponent;
  /** The header has one link for the views of a group, which leads to the first. */
  group?: string;
  access?: Access;
}

const OVERVIEW = { id: 'overview', title: 'Overview', View: Overview };
const VIEWS: ViewEntry[] = [
  OVERVIEW,
  { id: 'sessions', title: 'Sessions', View: Sessions },
  { id: 'rooms', title: 'Rooms', View: Rooms },
  { id: 'entities', title: 'Entities', View: Entities },
  { id: 'players', title: 'Stored players', View: Players, group: 'Players' },
  { id: 'accounts', title: 'Accounts', View: Accounts, group: 'Players' },
  { id: 'bans', title: 'Bans', View: Bans, group: 'Players' },
  { id: 'records', title: 'Records', View: Records, group: 'Data' },
  { id: 'rankings', title: 'Rankings', View: Rankings, group: 'Data' },
  { id: 'audit', title: 'Audit', View: Audit, group: 'Log' },
  { id: 'errors', title: 'Errors', View: Errors, group: 'Log' },
  { id: 'server', title: 'Processes and plugins', View: Server, group: 'Server' },
  { id: 'tokens', title: 'Tokens', View: Tokens, group: 'Server', access: 'admin' },
  { id: 'console', title: 'Console', View: Console, access: 'admin' },
];
const groupOf = ({ group, title }: ViewEntry) => group ?? title;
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

function Header({ views, current }: { views: ViewEntry[]; current: ViewEntry }) {
  // Whichever view is open, this notices a sign-in that has ended.
  const { data: who } = usePolled<Operator>('GET dashboard/operator');
  useEffect(() => void (who && !operator.value && (operator.value = who)), [who]);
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
          {views
            .filter((view) => views.find((first) => groupOf(first) === groupOf(view)) === view)
            .map((view) => (
              <a
                key={view.id}
                href={`#${view.id}`}
                aria-current={groupOf(view) === groupOf(current) ? 'page' : undefined}
              >
                {groupOf(view)}
              </a>
            ))}
        </nav>
        {who?.name && (
          <span class="badge" title="Your token and its access">
            {who.name} · {who.access}
          </span>
        )}
        <a class="quiet" href="../inspector/" target="_blank" rel="opener">
          Inspector
        </a>
        <button class="quiet" onClick={() => void signOut()}>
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
  const isKnown = operator.use() !== undefined;
  useEffect(() => () => [clearConsole, closeDialog].forEach((forget) => forget()), [isSignedIn]);
  if (!isSignedIn) return <SignIn reason={reason} />;
  const views = VIEWS.filter(({ access = 'look' }) => may(access));
  const current = views.find(({ id }) => id === view) ?? OVERVIEW;
  const tabs = views.filter((one) => groupOf(one) === groupOf(current));
  return (
    <>
      <Header views={views} current={current} />
      <main>
        {tabs.length > 1 && (
          <nav class="tabs" aria-label={groupOf(current)}>
            {tabs.map(({ id, title }) => (
              <a key={id} href={`#${id}`} aria-current={id === current.id ? 'page' : undefined}>
                {title}
              </a>
            ))}
          </nav>
        )}
        {isKnown && <current.View />}
      </main>
      <Dialogs />
      <Toast />
    </>
  );
}
