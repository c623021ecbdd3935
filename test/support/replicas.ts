import { once } from 'node:events';
import { connect } from 'node:net';
import { Redis } from 'ioredis';
import { expect, onTestFinished } from 'vitest';
import { eventually, makeProject, start } from './cli.js';
import { freePort } from './ports.js';
import { requireProgram } from './programs.js';

function whenListening(port) {
  return eventually(async () => {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect');
    socket.destroy();
  });
}

/** Starts a real Redis, which stops when the test ends. It loses its data on a restart. */
export async function startRedis(context) {
  const [program, port, cwd] = [requireProgram(context, 'redis-server'), await freePort(), makeProject()];
  const password = 'the-password-of-redis';
  const redis = {
    url: `redis://:${password}@127.0.0.1:${port}`,
    password,
    start() {
      const args = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--requirepass', password];
      redis.server = start(program, args, { cwd });
      return whenListening(port);
    },
    stop: () => redis.server.child.kill('SIGKILL') && redis.server.exited,
  };
  await redis.start();
  return redis;
}

/** Starts recording this Redis's commands, and returns a function that lists them. */
export async function overhear({ url }) {
  const client = new Redis(url);
  const monitor = await client.monitor();
  onTestFinished(() => [client, monitor].map((each) => each.disconnect()));
  const commands = [];
  monitor.on('monitor', (_time, words) => commands.push(words.join(' ')));
  return async () => {
    await client.echo('so far');
    await eventually(() => expect(commands).toContain('echo so far'));
    return commands.join('\n');
  };
}

/** Starts a real nginx that balances these gateways round-robin. Returns its URL. */
export async function startNginx(context, gateways) {
  const [program, port] = [requireProgram(context, 'nginx'), await freePort()];
  const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path .;`);
  const cwd = makeProject({
    'nginx.conf': `daemon off; master_process off; pid nginx.pid; events {}
      http {
        access_log off; ${folders.join(' ')}
        upstream gateways { ${gateways.map(({ url }) => `server ${new URL(url).host};`).join(' ')} }
        server {
          listen 127.0.0.1:${port};
          location / { proxy_pass http://gateways; proxy_http_version 1.1; proxy_set_header Host $http_host; }
        }
      }`,
  });
  start(program, ['-p', cwd, '-c', 'nginx.conf', '-e', 'stderr'], { cwd });
  await whenListening(port);
  return `http://127.0.0.1:${port}`;
}
