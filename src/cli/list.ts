import { LOCAL, type Principal } from '../core/access/principal.js';
import { type CommonOptions, logWarnings, withRuntime } from './project.js';
import { checkRole } from './roles.js';
import { printTools } from './tool-table.js';

export function list({ role, ...options }: CommonOptions & { role?: string }): Promise<void> {
  return withRuntime(options, async (runtime) => {
    if (role !== undefined) checkRole(role, runtime.settings.auth);
    const { startup } = runtime.registry.inventory;
    await startup.forAll();
    await logWarnings(runtime);
    const caller: Principal = role === undefined ? LOCAL : { id: 'preview', via: 'key', roles: [role] };
    const whenNone = role ? 'This role may use no tool.' : 'No tools. `toolyard doctor` checks each source.';
    printTools(runtime.registry.inventory.catalogue.listTools(caller), options.json, whenNone);
  });
}
