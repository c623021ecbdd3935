import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { LOCAL } from '../../core/access/principal.js';
import { Call } from '../../core/call.js';
import { View } from '../../core/catalogue/view.js';
import { messageOf } from '../../core/errors.js';
import { failureOf, type Outcome } from '../../core/outcome.js';
import { Pipeline } from '../../core/pipeline.js';
import type { CallRequest, StoredCall } from '../../platform/calls/record.js';
import type { StoredCalls } from '../../platform/calls/stored-calls.js';
import type { Host } from '../../platform/plugin.js';
import { approverRoleOf, notRun } from './gate.js';

const POLL_MS = 500;
/** Longer than a rate limit's window, because the original request was counted in that window. */
const LIMIT_WAIT_MS = 120_000;

/** Runs approved calls, whichever process recorded the decision. */
export class Runner {
  readonly #pipeline: Pipeline;
  #timer: NodeJS.Timeout | undefined;
  #isClaiming = false;
  #hasWarned = false;

  constructor(
    private readonly calls: StoredCalls,
    private readonly host: Host,
  ) {
    this.#pipeline = new Pipeline(host.inventory);
  }

  start(): void {
    if (this.host.isServing) this.#timer = setInterval(() => this.wake(), POLL_MS).unref();
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  wake(): void {
    if (!this.#timer || this.#isClaiming) return;
    this.host.inBackground(async () => {
      this.#isClaiming = true;
      const stored = await this.#claim();
      this.#isClaiming = false;
      if (!stored) return;
      this.wake();
      const withdrawal = new AbortController();
      await this.calls
        .keepAlive(stored.id, this.#run(stored, withdrawal.signal), { cancelled: () => withdrawal.abort() })
        .catch((failure) => this.host.log.error(`The outcome of the approved call ${stored.id} is lost.`, failure));
    });
  }

  async #claim(): Promise<StoredCall | undefined> {
    try {
      const stored = await this.calls.claim();
      this.#hasWarned = false;
      return stored;
    } catch (failure) {
      if (!this.#hasWarned) this.host.log.warn(`Approved calls can't be run for now. ${messageOf(failure)}`);
      this.#hasWarned = true;
      return undefined;
    }
  }

  /** Tries again only if the caller's own limits stopped the call before it reached the tool. */
  async #run(stored: StoredCall, withdrawn: AbortSignal): Promise<Outcome> {
    const { digest, alone } = stored.request as CallRequest;
    const { caller } = stored;
    const principal = isDeepStrictEqual(caller, LOCAL) ? LOCAL : caller;
    const view = alone === undefined ? undefined : new View(this.host.inventory, alone);
    for (const giveUpAt = Date.now() + LIMIT_WAIT_MS; ; ) {
      const call = new Call({ principal, view });
      call.approval = { id: stored.id, by: stored.decision?.by ?? '', digest, isSpent: false };
      const stop = (): void => call.stop();
      if (withdrawn.aborted) stop();
      withdrawn.addEventListener('abort', stop);
      const outcome = await this.#attempt(stored, call);
      withdrawn.removeEventListener('abort', stop);
      const { code, retryAfter = 1 } = outcome.result.error ?? {};
      const waitMs = Math.max(1, retryAfter) * 1000;
      if (code !== 'RATE_LIMITED' || call.approval.isSpent || Date.now() + waitMs > giveUpAt) return outcome;
      await sleep(waitMs, undefined, { ref: false });
    }
  }

  /** Never rejects. */
  async #attempt(stored: StoredCall, call: Call): Promise<Outcome> {
    const { tool: name, request } = stored;
    const input = request?.input;
    const tool = await this.host.inventory.merged.findTool(name, call.principal);
    try {
      if (!(await this.#isSameCaller(stored))) throw notRun("its caller's key or roles have changed");
      if (tool && (tool.name !== name || approverRoleOf(tool) !== stored.role))
        throw notRun('its rule for approval has changed');
    } catch (thrown) {
      call.report.toolName = name;
      const outcome = failureOf(thrown, call.report);
      const { error } = outcome.result;
      this.#pipeline.record({ kind: 'tool', name, source: tool?.source, call, input, error, forbidden: false });
      return outcome;
    }
    return this.#pipeline.run({ name, input, tool, isRedirected: false }, call);
  }

  /**
   * Checks that the caller still has the same key and roles. The pipeline checks what those roles allow. An OpenID
   * provider can't be asked without the caller's token, so only the configured role mapping is checked.
   */
  async #isSameCaller({ caller, request }: StoredCall): Promise<boolean> {
    if (caller.via === 'key') {
      const key = await this.host.keyOf(caller);
      return key !== undefined && key.digest === request?.key && isDeepStrictEqual(key.principal.roles, caller.roles);
    }
    if (caller.via !== 'oidc') return true;
    const auth = this.host.auth();
    const oidc = typeof auth === 'object' ? auth.oidc : undefined;
    return oidc !== undefined && caller.roles.every((role) => Object.values(oidc.roles).flat().includes(role));
  }
}
