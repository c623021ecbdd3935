import { messageOf } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import type { Redactor } from '../../core/redaction/redactor.js';
import { readText } from '../config/document.js';
import { createDispatcher } from '../http-client/dispatcher.js';
import { reasonOf, VaultApi, type VaultReply } from './api.js';
import { VaultSession } from './session.js';
import type { VaultSettings } from './settings.js';

/** The result of reading a path: its values, or a message that says why there are none and what to do. */
export type Verdict = { readonly values: JsonObject } | { readonly problem: string };

interface Mount {
  /** Ends in a slash. */
  readonly path: string;
  readonly isVersioned: boolean;
}

/** Only these engines are read, because other engines may create new credentials on each read. */
const STATIC_ENGINES = ['kv', 'generic', 'cubbyhole'];
const NO_ACCESS = 'Vault denies access, or has no such mount. Check the path, and that the policy grants `read`';

export async function connect(settings: VaultSettings, redactor: Redactor): Promise<KeyValueStore> {
  const fromEnv = (name: string): string | undefined => process.env[name]?.trim() || undefined;
  const address = settings.address ?? fromEnv('VAULT_ADDR');
  if (!address) throw new Error('No Vault is configured. Set `vault.address` or VAULT_ADDR.');
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw new Error('VAULT_ADDR must be a URL that starts with http:// or https://.');
  }
  const credential = settings.approle ?? settings.token?.trim() ?? fromEnv('VAULT_TOKEN');
  if (!credential) throw new Error('Vault needs a login. Set `vault.token`, VAULT_TOKEN or `vault.approle`.');

  const caFile = fromEnv('VAULT_CACERT');
  const tls = caFile && !settings.tls?.ca ? { ...settings.tls, ca: await readAuthorities(caFile) } : settings.tls;
  const namespace = (settings.namespace ?? fromEnv('VAULT_NAMESPACE')) || undefined;
  const api = new VaultApi(new URL(address), namespace, createDispatcher(tls));
  return new KeyValueStore(new VaultSession(api, credential, redactor));
}

function readAuthorities(file: string): Promise<string> {
  return readText(file).catch((cause) => {
    throw new Error(`VAULT_CACERT must name a PEM file: ${messageOf(cause)}`);
  });
}

/** Reads paths as `vault kv get` takes them, from either version of the KV engine. */
export class KeyValueStore {
  readonly #mounts = new Map<string, Mount>();

  constructor(private readonly session: VaultSession) {}

  /** Rejects if Vault is unavailable or refuses the login. A missing or forbidden secret resolves with a `problem`. */
  async read(path: string): Promise<Verdict> {
    const known = [...this.#mounts.values()].find((mount) => path.startsWith(mount.path));
    const verdict = known && (await this.#readFrom(known, path));
    if (verdict && 'values' in verdict) return verdict;

    // A miss can also mean that the mount was upgraded to KV version 2, so look the mount up again.
    const mount = await this.#findMount(path);
    if ('problem' in mount) return mount;
    this.#mounts.set(mount.path, mount);
    if (verdict && known.path === mount.path && known.isVersioned === mount.isVersioned) return verdict;
    if (known && known.path !== mount.path) this.#mounts.delete(known.path);
    return this.#readFrom(mount, path);
  }

  close(): Promise<void> {
    return this.session.close();
  }

  /** Unlike `sys/mounts`, this endpoint accepts any token that has access to some path in the mount. */
  async #findMount(path: string): Promise<Mount | { problem: string }> {
    const reply = await this.session.get(`sys/internal/ui/mounts/${path}`);
    if (reply.status === 403) return { problem: `${NO_ACCESS} on it.` };
    const { path: mounted = '', type = '', options } = dataOf(reply) as Partial<MountInfo>;
    if (!STATIC_ENGINES.includes(type)) return { problem: `It is in a "${type}" engine. Only KV engines are read.` };

    // The returned path may start with namespaces, which Toolyard sends in a header instead of in the path.
    const mountPath = mounted
      .split('/')
      .map((_, index, segments) => segments.slice(index).join('/'))
      .find((tail) => tail && path.startsWith(tail));
    if (!mountPath) return { problem: 'That is a mount. Add the name of a secret in it.' };
    return { path: mountPath, isVersioned: options?.version === '2' };
  }

  async #readFrom(mount: Mount, path: string): Promise<Verdict> {
    const name = path.slice(mount.path.length);
    const apiPath = mount.isVersioned ? `${mount.path}data/${name}` : path;
    const reply = await this.session.get(apiPath);
    const hint = mount.isVersioned && name.startsWith('data/') ? ' Or leave `data/` out of the path.' : '';
    if (reply.status === 403) return { problem: `${NO_ACCESS} on ${apiPath}.${hint}` };
    if (reply.status === 404) return { problem: `There is none. Add it: \`vault kv put ${path} KEY=VALUE\`.${hint}` };
    const values = mount.isVersioned ? dataOf(reply).data : dataOf(reply);
    return isObject(values) ? { values } : { problem: 'It holds no keys.' };
  }
}

interface MountInfo {
  readonly path: string;
  readonly type: string;
  readonly options: { readonly version?: string } | null;
}

function dataOf(reply: VaultReply): JsonObject {
  if (reply.status === 200 && isObject(reply.body.data)) return reply.body.data;
  throw new Error(`Vault rejected the request (${reasonOf(reply)}). Check \`vault.address\` and \`vault.namespace\`.`);
}
