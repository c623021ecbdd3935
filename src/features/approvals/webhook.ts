import type { Logger } from '../../core/logger.js';
import type { StoredCall } from '../../platform/calls/record.js';
import { waitingCallOf } from './desk.js';

const TIMEOUT_MS = 5000;

/** Announces each new request once. The caller doesn't wait for it, and a failure is only logged. */
export class Webhook {
  readonly #sending = new Set<Promise<void>>();

  constructor(
    private readonly url: string | undefined,
    private readonly log: Logger,
  ) {}

  announce(call: StoredCall): void {
    if (!this.url) return;
    const sending = this.#send(this.url, call).finally(() => this.#sending.delete(sending));
    this.#sending.add(sending);
  }

  async close(): Promise<void> {
    await Promise.all(this.#sending);
  }

  async #send(url: string, call: StoredCall): Promise<void> {
    // The arguments are left out, because a chat channel has more readers than a call has approvers.
    const { arguments: _, ...request } = waitingCallOf(call);
    // Names are formatted as code, so that a chat service doesn't turn them into links or mentions.
    const [caller, tool, role] = [request.caller, request.tool, request.role].map(
      (name) => `\`${name.replace(/[`<>&\p{Cc}]/gu, '\uFFFD')}\``,
    );
    const text = `${caller} wants to call ${tool}. Someone with the role ${role} can decide. Its id is ${call.id}.`;
    // Only the error's code is logged, because its message may contain the URL, which is often a secret.
    const problem = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ text, ...request }),
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
      .then(async (response) => {
        await response.body?.cancel();
        return response.ok ? undefined : `status ${response.status}`;
      })
      .catch((failure) => failure.cause?.code ?? failure.name);
    if (problem)
      this.log.warn(`\`approvals.webhook\` failed (${problem}). The call ${call.id} still waits for approval.`);
  }
}
