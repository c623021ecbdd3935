import { z } from 'zod';
import { replaceFixed } from '../../core/access/argument-rules.js';
import type { Tool } from '../../core/catalogue/tool.js';
import { asSeenBy } from '../../core/catalogue/tool.js';
import { ToolError } from '../../core/errors.js';
import { type JsonObject, stringifyJson } from '../../core/json.js';
import type { Run } from '../../core/middleware.js';
import { defineFeature } from '../../platform/plugin.js';

const MAX_SHOWN_LENGTH = 4000;

export const confirm = defineFeature({
  key: 'confirm',
  overrides: { confirm: z.boolean().optional().describe('Asks the user before each call.') },
  open: () => ({ wrap: askingFirst }),
});

/** Asks the user before a tool runs. If the client does not support questions, `elicit` throws and the call fails. */
function askingFirst(tool: Tool, run: Run): Run {
  const { name, override } = tool;
  if (!override?.confirm) return run;
  return async (input, call) => {
    // The caller of an approved call confirmed it when requesting approval, and may no longer be connected.
    if (call.approval) return run(input, call);
    const { argumentRules } = asSeenBy(tool, call.principal);
    const visible = Object.entries(replaceFixed(input, argumentRules, () => undefined) as JsonObject);
    const { action } = await call.elicit({
      key: 'toolyard-confirm',
      message: `Run ${name} with these arguments?\n\n${visible.map(describeArgument).join('\n') || '(none)'}`,
      requestedSchema: { type: 'object', properties: {} },
    });
    if (action !== 'accept') throw new ToolError('REFUSED', 'The user did not confirm this call.');
    return run(input, call);
  };
}

/** Truncates each argument separately, so that a long argument cannot hide the others. */
function describeArgument([name, value]: [string, unknown], _index: number, all: readonly unknown[]): string {
  const json = stringifyJson(value);
  const room = Math.max(200, Math.floor(MAX_SHOWN_LENGTH / all.length));
  return `${stringifyJson(name)}: ${json.length > room ? `${json.slice(0, room).toWellFormed()}… (${json.length - room} more characters)` : json}`;
}
