import { hash, randomUUID } from 'node:crypto';
import { z } from 'zod';
import { CallCache, type SharedCache } from '../../core/call-cache.js';
import { isReadOnly } from '../../core/catalogue/hints.js';
import { isPattern } from '../../core/catalogue/overrides.js';
import type { Tool } from '../../core/catalogue/tool.js';
import { stringifyJson } from '../../core/json.js';
import { copyOutcome, isNative, type Outcome, type OutcomeShape, withoutSecrets } from '../../core/outcome.js';
import type { Redactor } from '../../core/redaction/redactor.js';
import { duration } from '../../platform/config/fields.js';
import { defineFeature, type Feature } from '../../platform/plugin.js';

export const cache = defineFeature({
  key: 'cache',
  overrides: {
    cache: z
      .union([z.literal(false), duration], { error: 'Must be a duration such as 5m, or false.' })
      .describe('How long to cache each result. A pattern caches only tools that are marked read-only.')
      .optional(),
  },
  open: (_settings, host) => openCache(host.redactor, host.sharedCache()),
});

function openCache(redactor: Redactor, shared?: SharedCache): Feature {
  const identities = new WeakMap<object, string>();
  // Only the JSON is cached, so a caller or hook cannot mutate the result that the next caller gets.
  const results = new CallCache<OutcomeShape & { redacted?: boolean }>(
    ({ result, json }) => (result.success ? json.length * 2 : undefined),
    shared,
  );
  return {
    // A reload may change what any tool returns, so every reload empties this process's cache.
    accepts: () => false,
    wrap(tool, run) {
      const ttlMs = lifetimeOf(tool);
      if (!ttlMs || tool.entry.isUnregistered) return run;
      // A tool that replaces another under the same name must not get the old tool's results.
      const identity = shared ? fingerprintOf(tool) : (identities.get(tool.original) ?? randomUUID());
      identities.set(tool.original, identity);
      return async (input, call) => {
        let own: Outcome | undefined;
        const shape = await results.through([identity, input], ttlMs, call, async () => {
          // Redact before caching, because a shared cache is stored outside this process.
          own = withoutSecrets(await run(input, call), redactor);
          const { success, metadata } = own.result;
          return { json: own.json, native: isNative(own), result: { success }, redacted: metadata.redacted };
        });
        return (
          own ?? copyOutcome(shape, Object.assign(call.report, { cached: true }, shape.redacted && { redacted: true }))
        );
      };
    },
  };
}

/** A hash that is equal on every replica that runs the same tool. */
function fingerprintOf({ source, original, input, output }: Tool): string {
  const { name, description, handler } = original;
  return hash('sha256', stringifyJson([source, name, description, input.json, output?.json, String(handler)]));
}

/** A pattern can match tools that its author never considered, so it caches only read-only tools. */
function lifetimeOf({ rules, definition }: Tool): number | false | undefined {
  const rule = rules.findLast(
    ({ pattern, settings }) => settings.cache !== undefined && (isReadOnly(definition) || !isPattern(pattern)),
  );
  return rule?.settings.cache as number | false | undefined;
}
