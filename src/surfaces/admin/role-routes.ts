import type { Principal } from '../../core/access/principal.js';
import { type Guarded, mayUse } from '../../core/access/rule.js';
import { isReadOnly } from '../../core/catalogue/hints.js';
import type { Inventory } from '../../core/catalogue/inventory.js';
import { checkRole } from '../../platform/auth/key-input.js';
import { type AuthSettings, roleNamesOf } from '../../platform/auth/settings.js';
import { queryOf, type Route } from '../../platform/http/route.js';
import type { RoleItem, RoleView } from './access-api.js';
import { type DataRoute, refusingBadInput } from './access-request.js';

export function roleRoutes(dataRoute: DataRoute, inventory: Inventory, auth: () => AuthSettings | undefined): Route[] {
  return [
    refusingBadInput(dataRoute)('GET', '/roles', async ({ request }): Promise<RoleView> => {
      const chosen = queryOf(request).getAll('role');
      for (const role of chosen) checkRole(role, auth());
      return { roles: roleNamesOf(auth()), items: chosen.length > 0 ? await itemsFor(inventory, chosen) : [] };
    }),
  ];
}

async function itemsFor(inventory: Inventory, roles: string[]): Promise<RoleItem[]> {
  await inventory.merged.started();
  const { catalogue } = inventory;
  // No key has an empty id, so the items that a server lists for one particular person are left out.
  const holder: Principal = { id: '', via: 'key', roles };
  const anyone: Principal = { ...holder, via: 'local' };
  const describe = (
    kind: RoleItem['kind'],
    name: string,
    item: Guarded & { source: string },
    readOnly = false,
  ): RoleItem => ({
    kind,
    name,
    source: item.source,
    readOnly,
    whyHidden: whyHidden(holder, item),
  });
  const others = (kind: 'resource' | 'prompt'): RoleItem[] =>
    [...catalogue[`${kind}s`]]
      .filter(([, item]) => mayUse(anyone, item))
      .map(([name, item]) => describe(kind, name, item));
  return [
    ...catalogue.listTools(anyone).map((tool) => describe('tool', tool.name, tool, isReadOnly(tool.definition))),
    ...others('resource'),
    ...others('prompt'),
  ];
}

function whyHidden(holder: Principal, item: Guarded): string | undefined {
  if (mayUse(holder, item)) return undefined;
  const denying = holder.roles.filter((role) => item.grant?.denied.has(role));
  return denying.length > 0 ? `Denied by ${denying.join(', ')}` : 'No chosen role allows it';
}
