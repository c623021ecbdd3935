import { useState } from 'preact/hooks';
import type { KeySummary, Keys } from '../../src/surfaces/admin/access-api';
import { api } from '../api';
import { dateAndTime, plural } from '../format';
import { useLoad } from '../hooks';
import type { Overview } from '../types';
import { Outcome } from '../ui/outcome';
import { Copy, Empty, Pending, Problem, Search } from '../ui/parts';
import { RoleChoice } from '../ui/role-choice';
import { useAction } from '../use-action';
import { roleLink } from './roles';

const SHOWN = 100;

interface MadeKey {
  name: string;
  key: string;
}

function NewKey({ roles, onMade }: { roles: string[]; onMade: (made: MadeKey) => void }) {
  const [name, setName] = useState('');
  const [expires, setExpires] = useState('90d');
  const [chosen, setChosen] = useState<string[]>([]);
  const { post, problem } = useAction<MadeKey>();
  function create(event: Event): void {
    event.preventDefault();
    post('keys', { name: name.trim(), roles: chosen, expires: expires.trim() }, onMade);
  }
  return (
    <form class="card padded" aria-label="New key" onSubmit={create}>
      <div class="fields">
        <label class="field">
          Name
          <input required autocomplete="off" value={name} onInput={(event) => setName(event.currentTarget.value)} />
        </label>
        <label class="field">
          Expires after (12h, 90d or never)
          <input required value={expires} onInput={(event) => setExpires(event.currentTarget.value)} />
        </label>
      </div>
      <RoleChoice roles={roles} chosen={chosen} onChange={setChosen} />
      <Problem>{problem}</Problem>
      <div class="row">
        <button type="submit" class="primary">
          Create key
        </button>
      </div>
    </form>
  );
}

function KeyEntry({
  stored,
  roles,
  onChanged,
}: {
  stored: KeySummary;
  roles: string[];
  onChanged: (notice: string) => void;
}) {
  const { name, state, expiresAt } = stored;
  const [step, setStep] = useState<'update' | 'revoke'>();
  const [chosen, setChosen] = useState(stored.roles);
  const { post, problem } = useAction();
  const opener = (opened: typeof step, label: string) => (
    <button
      type="button"
      aria-expanded={step === opened}
      onClick={() => {
        setChosen(stored.roles);
        setStep(step === opened ? undefined : opened);
      }}
    >
      {label}
    </button>
  );
  const send = (body: object, notice: string) =>
    post(`keys/${step}`, body, () => {
      setStep(undefined);
      onChanged(notice);
    });
  const term = expiresAt ? `Until ${dateAndTime(expiresAt)}` : 'Never expires';
  return (
    <li class="stack" aria-label={name}>
      <div class="row">
        <div class="grow">
          <strong class="mono">{name}</strong>
          <p class="muted">
            <a href={roleLink(stored.roles)}>{stored.roles.join(', ')}</a> ·{' '}
            {state === 'active' ? term : <span class="down">{state}</span>}
          </p>
        </div>
        {state === 'active' && opener('update', 'Change roles')}
        {state === 'active' && opener('revoke', 'Revoke')}
      </div>
      {step === 'update' && (
        <div class="row">
          <RoleChoice roles={roles} chosen={chosen} onChange={setChosen} />
          <button
            type="button"
            class="primary"
            onClick={() => send({ name, roles: chosen }, `Changed the roles of ${name}.`)}
          >
            Save roles
          </button>
        </div>
      )}
      {step === 'revoke' && (
        <div class="row">
          <p>Whatever uses this key will stop working. This can’t be undone.</p>
          <button type="button" class="down" onClick={() => send({ name }, `Revoked the key of ${name}.`)}>
            Revoke for good
          </button>
        </div>
      )}
      {step && <Problem>{problem}</Problem>}
    </li>
  );
}

export function KeysPage({ gateway }: { gateway: Overview }) {
  const [change, setChange] = useState({ count: 0, notice: '' });
  const [made, setMade] = useState<MadeKey>();
  const [filter, setFilter] = useState('');
  const loaded = useLoad(`keys ${change.count}`, () => api<Keys>('keys'));
  const changed = (notice: string) => setChange(({ count }) => ({ count: count + 1, notice }));
  const { keys = [], roles = [] } = loaded.data ?? {};
  const matching = keys
    .filter((key) => [key.name, ...key.roles, key.state].join(' ').toLowerCase().includes(filter.trim().toLowerCase()))
    .toReversed();
  return (
    <>
      <div class="row">
        <h1>Keys</h1>
        <span class="muted">
          {matching.length > SHOWN && `Newest ${SHOWN} of `}
          {plural(matching.length, 'stored key')}
        </span>
      </div>
      <Pending of={loaded} />
      {!gateway.needsKey && (
        <Empty title="This gateway asks for no key">
          Add <code>auth: {'{}'}</code> to its configuration, and make the first key with{' '}
          <code>toolyard keys create</code>.
        </Empty>
      )}
      {made && (
        <Outcome>
          <p>This is the key of {made.name}. Copy it now, because it is shown only once.</p>
          <pre class="log">{made.key}</pre>
          <div class="row">
            <Copy text={() => made.key} />
            <button type="button" onClick={() => setMade(undefined)}>
              Done
            </button>
          </div>
        </Outcome>
      )}
      {gateway.needsKey && loaded.data && !made && (
        <NewKey
          roles={roles}
          onMade={(key) => {
            setMade(key);
            changed('');
          }}
        />
      )}
      {change.notice && <Outcome key={change.count}>{change.notice}</Outcome>}
      {keys.length > 0 && <Search label="Filter keys" value={filter} onChange={setFilter} />}
      {matching.length > 0 && (
        <ul class="card entries">
          {matching.slice(0, SHOWN).map((key) => (
            <KeyEntry key={key.name + key.createdAt} stored={key} roles={roles} onChanged={changed} />
          ))}
        </ul>
      )}
    </>
  );
}
