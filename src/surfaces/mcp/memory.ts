// MCP for a client in the gateway's own process.
import { ANONYMOUS, isPrincipal, LOCAL, type Principal } from '../../core/access/principal.js';
import { decode, type Payload } from '../../core/chunks.js';
import { BAD_DISCOVERY, type Discovery, isDiscovery } from '../../core/context.js';
import { ToolError } from '../../core/errors.js';
import { MAX_MESSAGE_BYTES, messageTooLarge, stringifyJson } from '../../core/json.js';
import { shuttingDown } from '../../platform/activity.js';
import { Channel, type ChannelHost } from './channel.js';

const KEY_CHECK_MS = 1000;

export interface TransportOptions {
  /** Who the client calls as. If this key is left out, the client is trusted, like `execute`. */
  principal?: Principal | undefined;
  /** Whether the client lists every tool or searches for them. The default is the gateway's `discovery`. */
  discovery?: Discovery;
}

/** The client's end of an MCP connection, in the shape that the official SDKs and the AI SDK take. */
export interface McpTransport {
  start(): Promise<void>;
  send(message: object): Promise<void>;
  close(): Promise<void>;
  onmessage?: (message: object) => void;
  onclose?: () => void;
  onerror?: (error: Error) => void;
}

export interface MemoryHost extends ChannelHost {
  gatewayUrl(): string | undefined;
  needsSignIn(): boolean;
  /** Identifies the key behind a principal. The value changes when that key is revoked or gets other roles. */
  standingOf(principal: Principal): Promise<string | undefined>;
  /** Rejects if the provider's token behind a principal no longer works. */
  checkToken(principal: Principal): Promise<void>;
}

/** Makes in-memory transports, and closes them when the gateway closes. */
export class MemoryEndpoint {
  readonly #open = new Set<MemoryTransport>();

  constructor(private readonly host: MemoryHost) {}

  transport(options: TransportOptions = {}): McpTransport {
    const { discovery } = options;
    // `principal: session?.user` must not make a signed-out visitor trusted. It is like a request without a key.
    const visitor = this.host.needsSignIn() ? undefined : ANONYMOUS;
    const principal = 'principal' in options ? (options.principal ?? visitor) : LOCAL;
    if (!isPrincipal(principal)) {
      const example = "A principal looks like { id: 'ada', via: 'app', roles: ['dev'] }.";
      throw new ToolError('UNAUTHENTICATED', `${example} For a trusted client, leave the key out.`);
    }
    if (discovery !== undefined && !isDiscovery(discovery)) {
      throw new ToolError('INVALID_INPUT', BAD_DISCOVERY);
    }
    return new MemoryTransport(this.host, this.#open, principal, discovery);
  }

  /** Ends subscriptions and open questions, so that running calls can finish. */
  drain(): void {
    for (const transport of this.#open) transport.drain();
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open].map((transport) => transport.close()));
  }
}

class MemoryTransport implements McpTransport {
  onmessage: McpTransport['onmessage'];
  onclose: McpTransport['onclose'];
  onerror: McpTransport['onerror'];
  #channel: Channel | undefined;
  #keyCheck: NodeJS.Timeout | undefined;

  constructor(
    private readonly host: MemoryHost,
    private readonly open: Set<MemoryTransport>,
    private readonly principal: Principal,
    private readonly discovery: Discovery | undefined,
  ) {}

  async start(): Promise<void> {
    const { host, principal, discovery } = this;
    if (host.activity.draining) throw shuttingDown();
    if (this.#channel) throw new Error('This transport is already connected. Each client needs its own.');
    const channel = new Channel(host, {
      principal,
      discovery,
      gatewayUrl: host.gatewayUrl,
      isCongested: () => false,
      write: (message) => this.#deliver(message),
    });
    this.#channel = channel;
    this.open.add(this);
    if (principal.via === 'key') await this.#closeWithKey(channel);
  }

  /** Messages pass as JSON text, so that neither side can change an object that the other still holds. */
  async send(message: object): Promise<void> {
    const text = stringifyJson(message);
    if (Buffer.byteLength(text) > MAX_MESSAGE_BYTES) throw messageTooLarge();
    // Tokens expire routinely, so running calls may finish, as they do over HTTP.
    if (this.principal.via === 'oidc') await this.host.checkToken(this.principal);
    if (!this.#channel) throw new Error('This transport is not connected.');
    this.#channel.receive(text);
  }

  drain(): void {
    this.#channel?.close();
  }

  /** Cancels the client's running requests, as a closed connection does. Its tasks continue. */
  async close(): Promise<void> {
    const channel = this.#channel;
    if (!channel) return;
    this.#channel = undefined;
    this.open.delete(this);
    clearInterval(this.#keyCheck);
    channel.cancelRequests();
    channel.close();
    // Responses that are already on their way must arrive before the client gives up on them.
    await Promise.resolve();
    this.onclose?.();
  }

  /** A client must not outlive its key, just as an HTTP stream does not. */
  async #closeWithKey(channel: Channel): Promise<void> {
    const standing = (): Promise<string | undefined> => this.host.standingOf(this.principal);
    const first = await standing().catch(() => undefined);
    if (first === undefined) {
      await this.close();
      throw new ToolError('UNAUTHENTICATED', "This principal's key no longer works. Call `authenticate` again.");
    }
    if (this.#channel !== channel) return;
    this.#keyCheck = setInterval(async () => {
      if ((await standing().catch(() => undefined)) !== first) await this.close();
    }, KEY_CHECK_MS).unref();
  }

  /** Delivery waits for a microtask, so that the client's code never runs in the middle of the gateway's. */
  #deliver(message: Payload): void {
    const text = decode(message);
    queueMicrotask(() => {
      try {
        this.onmessage?.(JSON.parse(text));
      } catch (thrown) {
        this.onerror?.(thrown as Error);
      }
    });
  }
}
