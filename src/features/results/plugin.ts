import { z } from 'zod';
import { duration, jqFilter, section } from '../../platform/config/fields.js';
import { defineFeature } from '../../platform/plugin.js';
import { openLargeResults } from './large-results.js';
import { checkDefaultFilters, INLINE, trimming } from './trimming.js';

const limits = section({
  inlineBytes: z
    .int()
    .min(1024)
    .default(64 * 1024)
    .describe('A larger result is stored, and the model gets a link.'),
  keep: duration.prefault('24h').describe('How long a stored result is kept.'),
  maxBytes: z
    .int()
    .positive()
    .default(1024 ** 3)
    .describe('The total size of all stored results, in bytes.'),
});

export type ResultSettings = z.output<typeof limits>;

export const DEFAULT_RESULT_SETTINGS: ResultSettings = limits.parse({});

export const results = defineFeature({
  key: 'results',
  schema: z
    .union([z.literal(false), limits], { error: 'Must be false, or a group with `inlineBytes`, `keep` or `maxBytes`.' })
    .prefault({})
    .describe("Keeps large results out of a model's context. `false` sends them all inline."),
  overrides: { jq: jqFilter.describe("A jq filter for what a model gets. A call's own `jq` replaces it.").optional() },
  checkOverrides: checkDefaultFilters,
  open: (settings, host) => (settings ? openLargeResults(settings, host) : trimming(INLINE)),
});
