import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { echoTool, heldTool } from '../../../test/support/tools.js';
import { ToolRegistry } from '../registry.js';

test('a drain waits only for earlier calls, and does not keep those that have ended in memory', async () => {
  const [slow, later] = [heldTool('slow'), heldTool('later')];
  const contexts = [];
  const handler = async (_input, context) => {
    contexts.push(new WeakRef(context));
    await nextTurn();
    return { success: true };
  };
  const registry = new ToolRegistry().register(slow.tool, later.tool, echoTool('quick', { handler }));
  void registry.execute('slow');
  const quick = registry.execute('quick').then(() => {});
  const drained = registry.inventory.drain();
  await quick;
  void registry.execute('later');
  await nextTurn();

  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  expect(contexts.map((context) => context.deref())).toEqual([undefined]);
  expect(await Promise.race([drained, nextTurn('waiting')])).toBe('waiting');
  slow.finish();
  await drained;
  later.finish();
});
