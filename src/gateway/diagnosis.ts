import { LOCAL } from '../core/access/principal.js';
import { failWith, within } from '../core/async.js';
import type { Offer } from '../core/catalogue/entry.js';
import type { Tool } from '../core/catalogue/tool.js';
import { messageOf } from '../core/errors.js';
import { roleNamesOf } from '../platform/auth/settings.js';
import { idleSettings } from './restrictions.js';
import type { Runtime } from './runtime.js';
import type { Settings } from './settings.js';

const MOST_LISTED = 128;
/** Long enough for `npx` to fetch a server. */
const CHECK_TIMEOUT_MS = 45_000;

export interface Finding {
  readonly name: string;
  readonly ok: boolean;
  readonly tools: number;
  /** What is wrong, and what to do. */
  readonly problem?: string;
}

/** Checks every source concurrently. */
export function diagnose({ registry: { inventory } }: Runtime): Promise<Finding[]> {
  const late = failWith(`It gave no answer in ${CHECK_TIMEOUT_MS / 1000} s. Check that it starts and can be reached.`);
  return Promise.all(
    inventory.sources.map(async ([name, source]) => {
      const problem = await within(CHECK_TIMEOUT_MS, examine(source), late).catch(messageOf);
      const tools = inventory.catalogue.alone(name).tools.size;
      return { name, ok: !problem, tools, ...(problem && { problem: inventory.redactor.forLog(problem) }) };
    }),
  );
}

async function examine(source: Offer): Promise<void> {
  await source.starting;
  if (source.problem) throw new Error(source.problem);
  await source.check?.();
}

/** Finds settings that are valid but probably mistaken. */
export async function warningsOf({ registry, settings, access, parts, situation }: Runtime): Promise<string[]> {
  const { inventory } = registry;
  await inventory.merged.started();
  const tools = inventory.catalogue.listTools(LOCAL);
  return [
    ...idleSettings({ ...situation, catalogue: inventory.catalogue }),
    ...missingRoles(settings),
    ...longList(settings, tools),
    ...(access.exposedAt ? unreachableTools(settings, tools) : []),
    ...(await Promise.all(parts.open.map(({ part }) => part.warnings?.() ?? []))).flat(),
  ];
}

function unreachableTools({ auth }: Settings, tools: readonly Tool[]): string[] {
  const locked = tools.filter((tool) => tool.requiresAuth).map((tool) => tool.name);
  if (typeof auth === 'object' || locked.length === 0) return [];
  return [`Nobody can see or call ${locked.join(', ')} until \`auth\` has a key: they have \`requiresAuth\`.`];
}

function missingRoles({ auth }: Settings): string[] {
  if (typeof auth !== 'object') return [];
  const roles = roleNamesOf(auth);
  return Object.entries(auth.keys)
    .filter(([, { role = '' }]) => !roles.includes(role))
    .map(([name]) => `The key of "${name}" may use nothing. Give it a \`role\`: ${roles.join(', ')}.`);
}

function longList({ discovery }: Settings, tools: readonly Tool[]): string[] {
  if (discovery === 'search' || tools.length <= MOST_LISTED) return [];
  return [
    `${tools.length} tools are listed, and several clients stop at ${MOST_LISTED}. Set \`discovery: search\` to let models search them.`,
  ];
}
