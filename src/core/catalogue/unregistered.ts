// Lets `execute` run a definition that is not in the catalogue, without bypassing the catalogue's rules.
import type { Principal } from '../access/principal.js';
import type { UnifiedToolDefinition } from '../definitions.js';
import { ToolError } from '../errors.js';
import { quote } from '../names.js';
import type { Catalogue } from './catalogue.js';
import { CODE } from './inventory.js';
import { mergeOverrides } from './overrides.js';
import { StatsCounter } from './stats.js';
import { prepareTool, type Tool } from './tool.js';

/** Indexes each tool by the definition that was registered, and by the one that `registry.get` returns. */
export function toolsByDefinition({ tools }: Catalogue): Map<UnifiedToolDefinition, Tool> {
  const index = new Map<UnifiedToolDefinition, Tool>();
  for (const tool of tools.values()) index.set(tool.original, tool).set(tool.definition, tool);
  return index;
}

/** Prepares a tool for a single call. Throws if the definition is invalid, or if the configuration forbids the call. */
export function prepareUnregistered(definition: UnifiedToolDefinition, catalogue: Catalogue, caller: Principal): Tool {
  const { name } = definition;
  if (typeof name !== 'string' || !name) throw new Error('A definition needs a `name`.');
  // Roles also match on a tool's source. That is unknown here, and the definition may be a copy of a denied tool.
  if (catalogue.policy && caller.via !== 'local') {
    throw new ToolError('REFUSED', `Roles allow only registered tools, and this ${quote(name)} is not registered.`);
  }
  // A copy of a renamed tool has the new name, while the tool's overrides match the old one.
  const rules = catalogue.findTool(name)?.rules ?? catalogue.overrides.filter((rule) => rule.matches(name));
  const override = mergeOverrides(rules);
  if (override?.enabled === false || catalogue.switchedOff.some(({ original }) => original.name === name)) {
    throw new ToolError('REFUSED', `${quote(name)} is disabled by an override or by the lock file.`);
  }
  const entry = { definition, isUnregistered: true };
  const tool = prepareTool({ entry, original: definition, source: CODE, rules, override, stats: new StatsCounter() });
  return { ...tool, guard: catalogue.unlessStray(tool.name, tool.guard, []) };
}
