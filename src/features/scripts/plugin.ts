import { z } from 'zod';
import type { Call } from '../../core/call.js';
import { OWN_SOURCE } from '../../core/catalogue/entry.js';
import { type Definition, defineTool } from '../../core/definitions.js';
import { section, timeout } from '../../platform/config/fields.js';
import { defineFeature } from '../../platform/plugin.js';

const limits = section({
  timeout: timeout.prefault('60s').describe('How long a script may run.'),
  memory: z.int().min(16).max(2048).default(256).describe('The memory of one script, in MiB.'),
  calls: z.int().positive().default(2000).describe('How many calls one script may make.'),
});

export type ScriptSettings = z.output<typeof limits>;

const inputSchema = z.object({ code: z.string().min(1).max(1_000_000) });

const HOW_TO_WRITE = `Runs JavaScript or TypeScript that calls tools, to do many steps in one call. Get types from a search or tools_describe first.
const { rows } = await tools.db_query({ query }); return rows.map(r => r.id);
Write tools['a-b'] for a name with a hyphen. A call gives the tool's parsed data, or throws an error with .code. Return only what you need. Has Promise.all, console.log and await results.get(id) for a stored result. No network, files, timers or imports.`;

export const scripts = defineFeature({
  key: 'scripts',
  schema: z
    .union([z.literal(false), limits], { error: 'Must be false, or a group with `timeout`, `memory` or `calls`.' })
    .optional()
    .describe('Lets a model call tools from a script. It is on in search mode, and this key turns it on in list mode.'),
  open(settings) {
    if (settings === false) return undefined;
    const listed = { source: OWN_SOURCE, listedIn: settings ? undefined : 'search' } as const;
    const chosen = settings ?? limits.parse({});
    const definitions = [
      scriptTool('tools.run', HOW_TO_WRITE, false, chosen),
      scriptTool(
        'tools.runReadOnly',
        'Like tools_run, with only read-only tools. Prefer it for reading.',
        true,
        chosen,
      ),
    ];
    return { entries: definitions.map((definition) => ({ ...listed, definition })) };
  },
});

let runner: Promise<typeof import('./run.js')> | undefined;

function scriptTool(name: string, description: string, readOnlyHint: boolean, settings: ScriptSettings): Definition {
  return defineTool({
    name,
    description,
    inputSchema,
    annotations: { readOnlyHint },
    metadata: { timeout: settings.timeout },
    async handler({ code }, call: Call) {
      call.onlyReads ||= readOnlyHint;
      runner ??= import('./run.js');
      return { success: true, data: await (await runner).runScript(code, call, settings) };
    },
  });
}
