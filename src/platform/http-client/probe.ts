import { CATALOGUE } from '../../core/access/principal.js';
import { Call } from '../../core/call.js';
import { ServiceClient } from './client.js';
import { ServiceError } from './errors.js';
import type { Service, ServiceRequest } from './types.js';

const HEAD: ServiceRequest = { method: 'HEAD', path: '' };
const FAULTS = [401, 502, 503, 504];

/** Rejects if a service is down or rejects its credentials. Other errors pass, as many base URLs return 404. */
export async function probe(client: ServiceClient, request = HEAD): Promise<void> {
  try {
    await client.request(request, new Call({ principal: CATALOGUE }));
  } catch (failure) {
    if (!(failure instanceof ServiceError)) throw failure;
    if (failure.status && !FAULTS.includes(failure.status)) return;
    if (failure.status === 401 && client.isPersonal) return;
    const advice = failure.status === 401 ? 'Check its key.' : 'Check its address, and that it is running.';
    throw new Error(`${failure.message.replace(/[.:\s]*$/, '.')} ${advice}`);
  }
}

/** Like `probe`, but with a temporary client. */
export async function probeService(service: Service, request?: ServiceRequest): Promise<void> {
  const client = new ServiceClient(service);
  await probe(client, request).finally(() => client.close());
}
