import { onTestFinished } from 'vitest';
import { LOCAL } from '../../src/core/access/principal.js';

/** A database engine without a gateway, closed when the test ends. `stop()` cancels the calls made so far. */
export function driveEngine(open, settings, directory = '.') {
  const engine = open({ writable: false, privileged: false, poolSize: 1, ...settings }, directory);
  onTestFinished(() => engine.close());
  const listeners = new Set();
  const call = {
    principal: LOCAL,
    throwIfStopped() {},
    onStop(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
  const query = (text, ...params) => engine.query(text, params, call);
  return {
    query,
    values: async (text, ...params) => Object.values((await query(text, ...params)).rows[0]),
    schema: () => engine.schema(call),
    stop() {
      for (const listener of listeners) listener();
    },
  };
}
