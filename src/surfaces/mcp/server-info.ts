import type { Principal } from '../../core/access/principal.js';
import type { Inventory } from '../../core/catalogue/inventory.js';
import type { View } from '../../core/catalogue/view.js';
import { APPS_EXTENSION } from '../../platform/mcp-protocol.js';
import { VERSION } from '../../platform/version.js';

export const SERVER_INFO = { name: 'toolyard', version: VERSION };

/** Every capability is always declared, since a reload can add the first prompt or resource during a session. */
export const SERVER_CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
  extensions: { [APPS_EXTENSION]: {} },
};

/** One source's instructions as they are, or each source's under its name. */
export function instructionsFor(inventory: Inventory, view: View, principal: Principal): string | undefined {
  const sections = view.offersTo(principal).flatMap(([source, offer]) => {
    const instructions = inventory.instructionsOf(source, offer);
    if (!instructions) return [];
    return [inventory.redactor.text(view.isMerged ? `# ${source}\n\n${instructions}` : instructions)];
  });
  return sections.join('\n\n') || undefined;
}
