import { ownerOf, type Principal } from '../../core/access/principal.js';
import type { Call } from '../../core/call.js';
import type { ToolResult, UnifiedToolDefinition } from '../../core/definitions.js';
import { ToolError, toToolError } from '../../core/errors.js';
import type { Outcome } from '../../core/outcome.js';
import type { Download, Link } from '../../core/ports/download.js';
import type { Shelf } from '../../core/ports/shelf.js';
import type { Links } from '../../platform/links/links.js';
import type { Store } from '../../platform/store/store.js';
import { noticeOf } from './notice.js';
import { payloadOf } from './payload.js';
import { READ_TOOL, readTool } from './read-tool.js';
import { ResultRepository, type StoredResult } from './repository.js';
import type { ResultSettings } from './settings.js';

const SWEEP_MS = 10 * 60_000;

export class ResultShelf implements Shelf {
  readonly inlineBytes: number;
  readonly tools: readonly UnifiedToolDefinition[];
  readonly #repository: ResultRepository;
  readonly #sweeper: NodeJS.Timeout;

  constructor(
    store: Store,
    private readonly links: Links,
    readonly settings: ResultSettings,
  ) {
    this.inlineBytes = settings.inlineBytes;
    this.#repository = new ResultRepository(store, settings);
    // A sweep that fails is made up for by the next one, or by the next save.
    this.#sweeper = setInterval(() => store.isInUse && this.#repository.sweep().catch(() => {}), SWEEP_MS).unref();
    const linkTo = (stored: StoredResult, call: Call): Promise<Link> => links.to(this.#downloadOf(stored), call);
    this.tools = [readTool(this.#repository, settings.inlineBytes, linkTo)];
  }

  async stow(outcome: Outcome, call: Call): Promise<ToolResult | undefined> {
    const payload = call.report.toolName === READ_TOOL ? undefined : payloadOf(outcome, this.inlineBytes);
    if (!payload) return undefined;
    const mediaType = payload.data === undefined ? 'text/plain' : 'application/json';
    try {
      const stored = await this.#repository.save(ownerOf(call.principal), mediaType, Buffer.from(payload.text));
      const download = this.#downloadOf(stored);
      return noticeOf(payload, stored, download, await this.links.to(download, call));
    } catch (thrown) {
      const { code, message } = toToolError(thrown);
      throw new ToolError(
        code,
        `The tool has run, but its result is too large to show and could not be stored. ${message}`,
      );
    }
  }

  async open(id: string, principal: Principal): Promise<Download> {
    return this.#downloadOf(await this.#repository.find(id, ownerOf(principal)));
  }

  close(): void {
    clearInterval(this.#sweeper);
  }

  #downloadOf(stored: StoredResult): Download {
    return {
      path: `/v1/results/${stored.id}`,
      fileName: `result-${stored.id}.${stored.mediaType === 'application/json' ? 'json' : 'txt'}`,
      mediaType: stored.mediaType,
      content: () => this.#repository.read(stored),
    };
  }
}
