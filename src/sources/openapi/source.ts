import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { CATALOGUE, LOCAL } from '../../core/access/principal.js';
import { Call } from '../../core/call.js';
import type { Entry } from '../../core/catalogue/entry.js';
import { messageOf } from '../../core/errors.js';
import { Backoff, TO_TRY_AGAIN } from '../../platform/backoff.js';
import { accountKindOf, isPersonal } from '../../platform/config/placeholders.js';
import type { Host, Part } from '../../platform/plugin.js';
import { Api } from './api.js';
import type { ApiDocument } from './document.js';
import { fetchDocument, readDocument } from './loading/load.js';
import type { OpenApiSettings } from './plugin.js';
import { isUrl } from './servers.js';

export async function openOpenApi(settings: OpenApiSettings, host: Host): Promise<Part<OpenApiSettings>> {
  const source = new OpenApiSource(host.name, settings, host);
  if (isUrl(settings.spec)) source.startFetching();
  else await source.readFile();
  return source;
}

class OpenApiSource implements Part<OpenApiSettings> {
  readonly isImported = true;
  entries: readonly Entry[] = [];
  problem: string | undefined;
  starting: Promise<void> | undefined;
  #api: Api | undefined;
  /** Stopping this call aborts the download. */
  #fetching: Call | undefined;
  readonly #backoff = new Backoff(TO_TRY_AGAIN);
  #closed = false;

  constructor(
    private readonly name: string,
    private settings: OpenApiSettings,
    private readonly host: Host,
  ) {}

  get unmatchedExcludes(): readonly string[] | undefined {
    return this.#api?.unmatchedExcludes;
  }

  get accounts(): Part['accounts'] {
    return this.#api?.account && new Map([[this.name, this.#api.account]]);
  }

  accepts(settings: OpenApiSettings): boolean {
    return isDeepStrictEqual(shapeOf(settings), shapeOf(this.settings));
  }

  reconfigure(settings: OpenApiSettings): void {
    this.settings = settings;
  }

  async check(): Promise<void> {
    await this.#api?.check();
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#backoff.cancel();
    this.#fetching?.stop();
    await this.#api?.close();
  }

  async readFile(): Promise<void> {
    const file = resolve(this.host.directory, this.settings.spec);
    try {
      this.#import(await readDocument(file, (path) => this.host.dependsOn(path)));
    } catch (cause) {
      throw new Error(`openapi.${this.name}: Can't import ${this.settings.spec}. ${messageOf(cause)}`, { cause });
    }
  }

  startFetching(): void {
    this.starting = this.#fetchUntilImported();
  }

  #import(document: ApiDocument): void {
    this.#api = new Api(this.name, document, () => this.settings, this.host);
    this.entries = this.#api.entries;
    this.problem = undefined;
  }

  async #fetchUntilImported(): Promise<void> {
    const before = this.problem;
    try {
      const document = await this.#fetch();
      if (this.#closed) return;
      this.#import(document);
    } catch (thrown) {
      if (this.#closed) return;
      this.problem = `Can't import its OpenAPI document. ${messageOf(thrown)}`;
      this.#backoff.retry(() => this.#fetchUntilImported());
    }
    this.starting = undefined;
    if (!this.problem || this.problem !== before) this.host.changed();
  }

  async #fetch(): Promise<ApiDocument> {
    const call = new Call({ principal: LOCAL });
    this.#fetching = call;
    const credentials = isPersonal(this.settings) ? this.host.credentialsOf(CATALOGUE) : undefined;
    const settings = credentials ? await credentials.fill(this.settings) : this.settings;
    return fetchDocument(this.name, settings, this.host.redactor, call).catch((failure) => {
      throw credentials?.missing ? new Error(`${messageOf(failure)} ${credentials.missing}`) : failure;
    });
  }
}

/** The settings that affect the generated tools. Credential values are omitted, so rotating one needs no new import. */
function shapeOf(settings: OpenApiSettings): unknown {
  const { apiKey, auth, headers = {}, tls: _tls, ...rest } = settings;
  return [
    rest,
    accountKindOf(settings),
    !apiKey,
    auth?.type,
    auth && 'name' in auth && auth.name,
    Object.keys(headers),
  ];
}
