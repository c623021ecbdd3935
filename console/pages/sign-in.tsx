import { useEffect, useState } from 'preact/hooks';
import { api, BROWSER_SESSION, setKey } from '../api';
import type { SignInState } from '../types';
import { Brand, Problem } from '../ui/parts';

export function SignIn({ reason }: { reason?: string }) {
  const [typed, setTyped] = useState('');
  const [problem, setProblem] = useState<string>();
  const [state, setState] = useState<SignInState>();
  useEffect(() => {
    api<SignInState>('sign-in').then(
      (found) => (found.signedInAs === 'admin' ? setKey(BROWSER_SESSION) : setState(found)),
      (error: Error) => setProblem(error.message),
    );
  }, []);
  function submit(event: Event): void {
    event.preventDefault();
    // Text that is copied from a chat or a document often contains invisible characters.
    const key = typed.replace(/\p{Default_Ignorable_Code_Point}/gu, '').trim();
    const stray = /[^ -~\xa0-\xff]/u.exec(key)?.[0];
    if (stray || !key) {
      setProblem(
        `${stray ? `A key can’t hold the character ${JSON.stringify(stray)}` : 'The key is blank'}. Copy it again.`,
      );
      return;
    }
    api('overview', { key }).then(
      () => setKey(key),
      (error: Error) => setProblem(error.message),
    );
  }
  return (
    <main class="sign-in">
      <form class="card padded" onSubmit={submit}>
        <Brand />
        <h1>Sign in to the console</h1>
        {state?.signedInAs && (
          <p>
            The console needs the admin role, which <a href="account">your account</a> does not have.
          </p>
        )}
        {state?.hasProvider && <a href="account/sign-in?next=/console">Sign in with your organization</a>}
        {state?.needsKey && (
          <label class="field">
            Admin key
            <input
              type="password"
              required
              autocomplete="off"
              value={typed}
              onInput={(event) => setTyped(event.currentTarget.value)}
            />
          </label>
        )}
        <Problem>{problem ?? reason}</Problem>
        {state?.needsKey && (
          <button type="submit" class="primary">
            Sign in
          </button>
        )}
        {state?.needsKey === false && (
          <p>
            This gateway has no keys. Open the link that <code>toolyard serve</code> printed, or use the browser that
            opened it first. A restart of the gateway prints a new link.
          </p>
        )}
      </form>
    </main>
  );
}
