import type { EventEmitter } from 'node:events';
import { connect, type NetConnectOpts, type Socket } from 'node:net';
import { type ConnectionOptions, connect as connectTls } from 'node:tls';
import pg from 'pg';
import { serialize } from 'pg-protocol';
import { splitTlsOptions } from '../tls.js';
import { handshakeOptions, type PostgresTls, readPostgresTls } from './tls.js';

/** The driver has these members, but its type declarations omit them. */
interface Driver extends EventEmitter {
  stream: Socket;
  _connecting: boolean;
  attachListeners(stream: Socket): void;
}

const DriverConnection = pg.Connection as unknown as new () => Driver;

/**
 * The driver's connection, with libpq's TLS negotiation. It emits `connect` when the first message may be sent. In the
 * modes `allow` and `prefer`, a rejected attempt is retried with TLS switched on or off, and `connect` is emitted
 * again.
 */
export class PostgresConnection extends DriverConnection {
  #address!: NetConnectOpts;
  #handshake: ConnectionOptions | undefined;
  #mayTryOtherWay = false;
  #isEncrypted = false;
  #isBound = false;
  /** The error of the first attempt, which is often the real cause. */
  #firstFailure: Error | undefined;

  constructor(
    private readonly tls: PostgresTls,
    private readonly keepAliveInitialDelay?: number,
  ) {
    super();
  }

  /** For a Unix socket, `port` is the socket's path and TLS is never used. */
  connect(port: number | string, host = ''): void {
    const { keepAliveInitialDelay } = this;
    this.#address =
      typeof port === 'string' ? { path: port } : { host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay };
    try {
      if (typeof port === 'number' && this.tls.sslmode !== 'disable') {
        this.#handshake = handshakeOptions(this.tls, host);
        this.#mayTryOtherWay = ['allow', 'prefer'].includes(this.tls.sslmode);
      }
    } catch (failure) {
      this.#adopt(this.stream.destroy(failure as Error));
      return;
    }
    this._connecting = true;
    this.#open(this.#handshake !== undefined && this.tls.sslmode !== 'allow');
  }

  /** Opens another connection to the same server, with the same TLS settings. */
  another(): PostgresConnection {
    const other = new PostgresConnection(this.tls);
    other.#address = this.#address;
    other.#handshake = this.#handshake;
    other.#open(this.#isEncrypted);
    return other;
  }

  override emit(event: string | symbol, ...args: unknown[]): boolean {
    if (this.tls.channel_binding === 'require' && this.#skipsBinding(event, args[0])) {
      this.stream.destroy();
      return super.emit('error', new Error('channel binding is required, but the server does not use it'));
    }
    if (event === 'authenticationOk') {
      this.#mayTryOtherWay = false;
      this.#firstFailure = undefined;
    } else if (event === 'errorMessage' || event === 'error') {
      const failure = args[0] as Error;
      if (event === 'errorMessage' && this.#tryOtherWay(failure)) return true;
      const first = this.#firstFailure?.message;
      if (first && first !== failure.message) failure.message = `${first}; then ${failure.message}`;
    }
    return super.emit(event, ...args);
  }

  /**
   * Detects authentication without channel binding, which the driver would accept. The driver verifies the final SASL
   * message itself.
   */
  #skipsBinding(event: string | symbol, message: unknown): boolean {
    if (event === 'authenticationSASL') {
      return !this.#isEncrypted || !(message as { mechanisms: string[] }).mechanisms.includes('SCRAM-SHA-256-PLUS');
    }
    if (event === 'authenticationSASLFinal') this.#isBound = true;
    return !this.#isBound && /^(authentication(Ok|\w+Password)|readyForQuery)$/.test(String(event));
  }

  #open(encrypts: boolean): void {
    const socket = connect(this.#address);
    this.#isEncrypted = false;
    this.#adopt(socket);
    socket.once('connect', () => {
      if (!encrypts) return this.#ready();
      if (this.tls.sslnegotiation === 'direct') return this.#encrypt();
      socket.once('data', (answer) => this.#onAnswer(String(answer))).write(serialize.requestSsl());
    });
  }

  #onAnswer(answer: string): void {
    const isOptional = this.tls.sslmode === 'prefer' && this.#mayTryOtherWay;
    if (answer === 'S') {
      this.#encrypt();
    } else if (answer === 'N' && isOptional) {
      this.#mayTryOtherWay = false;
      this.#ready();
    } else {
      this.stream.destroy(
        new Error(`the server ${answer === 'N' ? 'does not support' : 'failed the request for'} TLS`),
      );
    }
  }

  #encrypt(): void {
    try {
      const secure = connectTls({ ...this.#handshake, socket: this.stream });
      const onFailure = (failure: NodeJS.ErrnoException): void => {
        // An error without a code comes from the caller, such as a timeout, and must not cause a retry.
        if (failure.code) this.#tryOtherWay(failure);
      };
      this.#isEncrypted = true;
      this.#adopt(secure.on('error', onFailure));
      secure.once('secureConnect', () => this.#ready());
    } catch (failure) {
      this.stream.destroy(failure as Error);
    }
  }

  /** Switches to `socket`. Events from a previous socket are ignored from now on. */
  #adopt(socket: Socket): void {
    this.stream = socket;
    socket.on('error', (failure) => this.stream === socket && this.emit('error', failure));
    socket.on('close', () => this.stream === socket && this.emit('end'));
  }

  #ready(): void {
    this.attachListeners(this.stream);
    this.emit('connect');
  }

  #tryOtherWay(failure: Error): boolean {
    if (!this.#mayTryOtherWay) return false;
    this.#mayTryOtherWay = false;
    this.#firstFailure = failure;
    this.stream.destroy();
    this.#open(!this.#isEncrypted);
    return true;
  }
}

/** A client that interprets TLS options as psql does. The driver gives the same options other meanings. */
export class PostgresClient extends pg.Client {
  constructor(config?: string | pg.ClientConfig) {
    const { connectionString: url = '', ...settings } = config as pg.ClientConfig;
    const tls = readPostgresTls(url);
    super({
      ...settings,
      connectionString: splitTlsOptions(url).rest,
      ssl: false,
      sslnegotiation: 'postgres',
      enableChannelBinding: tls.channel_binding === 'require',
      connection: new PostgresConnection(tls, settings.keepAliveInitialDelayMillis),
    } as pg.ClientConfig);
  }
}
