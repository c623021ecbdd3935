import { render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { api, hasKey, setKey, signOut } from './api';
import { useApi, useWindowEvent } from './hooks';
import { ApprovalsPage } from './pages/approvals';
import { CallsPage } from './pages/calls';
import { ChangesPage } from './pages/changes';
import { ConnectPage } from './pages/connect';
import { KeysPage } from './pages/keys';
import { OverviewPage } from './pages/overview';
import { RolesPage } from './pages/roles';
import { SignIn } from './pages/sign-in';
import { ToolsPage } from './pages/tools';
import type { ConsoleSession, Overview } from './types';
import { Brand, Icon, Pending } from './ui/parts';

const PAGES = {
  Overview: 'M2 12h4l3-8 6 16 3-8h4',
  Tools: 'M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM17 14v6M14 17h6',
  Calls: 'M4 6h16M4 12h10M4 18h13',
  Approvals: 'M4 12l5 5L20 6',
  Keys: 'M11 12a4 4 0 1 1-8 0 4 4 0 0 1 8 0h10v4M17 12v3',
  Roles: 'M16 7a4 4 0 1 1-8 0 4 4 0 0 1 8 0M4 21a8 7 0 0 1 16 0',
  Changes: 'M12 4v10M7 9h10M7 19h10',
  Connect: 'M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v4',
};

function Console({ hash }: { hash: string }) {
  const overview = useApi<Overview>('overview', 1000);
  const [path, query] = hash.slice(2).split('?');
  const page = Object.keys(PAGES).find((name) => name.toLowerCase() === path) ?? 'Overview';
  const gateway = overview.data;
  useEffect(() => {
    document.title = `${page} · Toolyard`;
  }, [page]);
  return (
    <div class="shell">
      <header>
        <Brand />
        <nav aria-label="Pages">
          {Object.entries(PAGES).map(([name, icon]) => (
            <a key={name} href={`#/${name.toLowerCase()}`} aria-current={name === page ? 'page' : undefined}>
              <Icon path={icon} />
              {name}
            </a>
          ))}
        </nav>
        <span class={`status wide ${overview.error ? 'down' : 'up'}`}>{overview.error ? 'Offline' : 'Live'}</span>
        <span class="muted mono wide">{gateway && `v${gateway.version}`}</span>
        {gateway?.needsKey && (
          <button type="button" onClick={signOut}>
            Sign out
          </button>
        )}
      </header>
      <main>
        <Pending of={overview} />
        {gateway && page === 'Overview' && <OverviewPage gateway={gateway} />}
        {gateway && page === 'Tools' && (
          <ToolsPage gateway={gateway} selected={new URLSearchParams(query).get('name')} />
        )}
        {gateway && page === 'Calls' && <CallsPage />}
        {gateway && page === 'Approvals' && <ApprovalsPage gateway={gateway} />}
        {gateway && page === 'Keys' && <KeysPage gateway={gateway} />}
        {gateway && page === 'Roles' && <RolesPage chosen={new URLSearchParams(query).getAll('role')} />}
        {gateway && page === 'Changes' && <ChangesPage />}
        {gateway && page === 'Connect' && <ConnectPage gateway={gateway} />}
      </main>
    </div>
  );
}

function App() {
  const [hash, setHash] = useState(location.hash);
  const [signedIn, setSignedIn] = useState(hasKey);
  const [problem, setProblem] = useState<string>();
  useWindowEvent('hashchange', () => setHash(location.hash));
  useWindowEvent('session', ({ detail }: CustomEvent<string | null>) => {
    setSignedIn(hasKey());
    setProblem(detail ?? undefined);
  });
  useWindowEvent('storage', () => setSignedIn(hasKey()));
  useWindowEvent('keydown', (event: KeyboardEvent) => {
    const search = document.querySelector<HTMLElement>('[type=search]');
    if (event.key !== '/' || !search || (event.target as Element).matches('input, textarea, select')) return;
    event.preventDefault();
    search.focus();
  });

  const token = new URLSearchParams(hash.slice(1)).get('token');
  useEffect(() => {
    if (!token) return;
    history.replaceState(null, '', location.pathname);
    api<ConsoleSession>('session', { body: { token } })
      .then(
        // The link works only once, so all tabs share its key. The key expires when the gateway exits.
        ({ key }) => setKey(key, localStorage),
        (error: Error) => setProblem(error.message),
      )
      .finally(() => setHash(location.hash));
  }, [token]);

  if (token) return <Pending of={{}} />;
  return signedIn ? <Console hash={hash} /> : <SignIn reason={problem} />;
}

render(<App />, document.body);
