// A tool may start a program with `stdio: 'inherit'`, which hands it the very descriptors that carry the protocol.
// Node can't move a descriptor, so the request for one is changed instead.
import childProcess, { type SpawnOptions } from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';
import { isObject } from '../core/json.js';

export const STDIN = 0;
export const STDOUT = 1;
export const STDERR = 2;

type Start = (this: unknown, ...args: unknown[]) => unknown;

/** From now on, a child process that would share the descriptor `reserved` gets `substitute` in its place. */
export function withholdFromChildren(reserved: number, substitute: number | 'ignore'): void {
  const divert = (argument: unknown): unknown => {
    if (!isObject(argument) || !argument.stdio) return argument;
    const { stdio } = argument as SpawnOptions;
    const streams: unknown[] = Array.isArray(stdio) ? stdio : [stdio, stdio, stdio];
    const descriptorOf = (stream: unknown, index: number): unknown =>
      stream === 'inherit' ? index : isObject(stream) ? stream.fd : stream;
    const diverted = streams.map((stream, index) => (descriptorOf(stream, index) === reserved ? substitute : stream));
    return { ...argument, stdio: diverted };
  };
  const wrap = (owner: object, name: string): void => {
    const start: Start = Reflect.get(owner, name);
    Reflect.set(owner, name, function (this: unknown, ...args: unknown[]) {
      return start.apply(this, args.map(divert));
    });
  };
  // `spawn`, `fork` and the other asynchronous ways all end in this method.
  wrap(childProcess.ChildProcess.prototype, 'spawn');
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) wrap(childProcess, name);
  syncBuiltinESMExports();
}
