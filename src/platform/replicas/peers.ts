// Replicas communicate through Redis channels. A replica has a name but no address, so a forged id can't direct a
// request to another host.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { within } from '../../core/async.js';
import { ToolError } from '../../core/errors.js';
import { FairShare } from '../../core/fair-share.js';
import { RECONNECT_MS, type RedisLink, redisIsDown } from './redis.js';
import type { Seal } from './seal.js';
import { Frames, Kind, NAME_LENGTH, Tunnel } from './tunnel.js';

const MAX_TUNNELS = 20_000;
const LAST_READ_MS = 5000;
const NOTHING: Buffer = Buffer.alloc(0);

const newName = (): string => randomBytes(NAME_LENGTH / 2).toString('hex');

/** Returns the replica name at the start of an id. */
export function replicaNamedBy(id: string | undefined): string | undefined {
  return id && /^[0-9a-f]{16}(?=\.)/.exec(id)?.[0];
}

export class Peers {
  readonly name = newName();
  /** What this replica's ids begin with. */
  readonly idPrefix = `${this.name}.`;
  onTunnel: (tunnel: Tunnel) => void = (tunnel) => tunnel.destroy();
  readonly #tunnels = new Map<string, Tunnel>();
  readonly #share: FairShare;
  /**
   * Until this time, a replica that is not subscribed may still be reconnecting to Redis, so it isn't treated as gone.
   */
  #unsureUntil = 0;
  #isLeaving = false;
  #hasWarned = false;
  readonly #frames: Frames;

  private constructor(
    private readonly redis: RedisLink,
    private readonly inbox: RedisLink,
    seal: Seal,
    maxTunnels: number,
  ) {
    this.#share = new FairShare(maxTunnels);
    this.#frames = new Frames(this.name, seal);
  }

  static async join(redis: RedisLink, seal: Seal, maxTunnels = MAX_TUNNELS): Promise<Peers> {
    const peers = new Peers(redis, await redis.another(), seal, maxTunnels);
    peers.inbox.client
      .on('messageBuffer', (channel, message) => peers.#receive(String(channel), message))
      .on('close', () => {
        peers.#unsureUntil = Number.POSITIVE_INFINITY;
        for (const tunnel of peers.#tunnels.values()) tunnel.destroy();
      })
      .on('ready', async () => {
        await peers.#listen();
        peers.#unsureUntil = Date.now() + 8 * RECONNECT_MS;
      });
    await peers.#listen();
    return peers;
  }

  /** Opens a tunnel to a replica on behalf of a caller. Returns undefined if that replica is gone. */
  async dial(replica: string, owner: string): Promise<Tunnel | undefined> {
    if (this.inbox.client.status !== 'ready') throw redisIsDown();
    const id = newName();
    const tunnel = this.#add(id, replica, owner);
    if (!tunnel)
      throw new ToolError('UNAVAILABLE', 'Too many requests are being forwarded. Try again.', { retryAfter: 1 });
    let isThere = false;
    try {
      isThere = await this.#publish(this.#channel('door', replica), Kind.open, id, Buffer.from(owner));
    } finally {
      if (!isThere) tunnel.destroy();
    }
    if (!isThere && Date.now() < this.#unsureUntil) throw redisIsDown();
    return isThere ? tunnel : undefined;
  }

  /** Stops accepting tunnels, so that other replicas treat this replica as gone. Open tunnels continue. */
  leave(): void {
    this.#isLeaving = true;
    this.inbox.client.unsubscribe(this.#channel('door', this.name)).catch(() => {});
  }

  async close(): Promise<void> {
    const open = [...this.#tunnels.values()];
    await within(LAST_READ_MS, Promise.allSettled(open.map((tunnel) => once(tunnel, 'close'))));
    for (const tunnel of open) tunnel.destroy();
    await this.inbox.close();
  }

  async #listen(): Promise<void> {
    const kinds = this.#isLeaving ? (['frames'] as const) : (['frames', 'door'] as const);
    // If subscribing fails, the next reconnection tries again.
    await this.inbox.client.subscribe(...kinds.map((kind) => this.#channel(kind, this.name))).catch(() => {});
  }

  #receive(channel: string, message: Buffer): void {
    const frame = this.#frames.read(channel, message);
    if (!frame) {
      if (!this.#hasWarned)
        this.redis.log.error("Can't decrypt a request from another replica. Give every replica the same `store`.");
      this.#hasWarned = true;
    } else if (frame.kind !== Kind.open) this.#tunnels.get(frame.tunnel)?.receive(frame.kind, frame.payload);
    else {
      const tunnel = this.#add(frame.tunnel, frame.sender, String(frame.payload));
      if (tunnel) this.onTunnel(tunnel);
      else this.#publish(this.#channel('frames', frame.sender), Kind.close, frame.tunnel).catch(() => {});
    }
  }

  /** Returns undefined if the limit on tunnels is reached. */
  #add(id: string, replica: string, owner: string): Tunnel | undefined {
    const holding = this.#share.take(owner, 1, () => this.#tunnels.get(id)?.destroy());
    if (!holding) return undefined;
    const tunnel = new Tunnel((kind, payload) => this.#publish(this.#channel('frames', replica), kind, id, payload));
    this.#tunnels.set(id, tunnel);
    return tunnel.once('close', () => {
      holding.release();
      this.#tunnels.delete(id);
    });
  }

  async #publish(channel: string, kind: number, tunnel: string, payload = NOTHING): Promise<boolean> {
    const frame = this.#frames.write(channel, { kind, tunnel, payload });
    return (await this.redis.use((client) => client.publish(channel, frame))) > 0;
  }

  #channel(kind: 'door' | 'frames', replica: string): string {
    return `${this.redis.prefix}${kind}:${replica}`;
  }
}
