import { z } from 'zod';
import { ADMIN } from '../../core/access/policy.js';
import { section } from '../config/fields.js';

const names = z.array(z.string().min(1)).optional();

const role = section({
  allow: names.describe('Names of tools and prompts, and addresses of resources. `*` is a wildcard.'),
  deny: names.describe("The same. It wins over what any of the caller's roles allows."),
  sources: names.describe('Allows all that these sources offer.'),
  denySources: names.describe('Denies all that these sources offer.'),
  readOnly: z.boolean().optional().describe('Allows only tools that are marked read-only.'),
  rateLimit: z.int().positive().optional().describe('Calls a minute, for each caller.'),
  concurrency: z.int().positive().optional().describe('Calls at once, for each caller.'),
  metrics: z.boolean().optional().describe('Shows all of `/metrics`. It allows no tool.'),
});

export const roleSettings = z
  .record(
    z.string().refine((name) => name !== ADMIN, '`admin` is built in, and allows everything. Choose another name.'),
    role,
  )
  .default({})
  .describe('What callers may use, by role. A caller with no role may use nothing.');
