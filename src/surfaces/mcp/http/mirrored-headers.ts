// Headers that repeat part of the body must match it. Otherwise a proxy's rules could approve one request while a
// different one runs.

import type { IncomingHttpHeaders } from 'node:http';
import type { Principal } from '../../../core/access/principal.js';
import { mayUse } from '../../../core/access/rule.js';
import type { Catalogue } from '../../../core/catalogue/catalogue.js';
import { listedInput } from '../../../core/catalogue/listed-schemas.js';
import { asSeenBy } from '../../../core/catalogue/tool.js';
import { HEADER_MISMATCH, META } from '../../../platform/mcp-protocol.js';
import { headerMatches, markedValues } from '../../../platform/mirrored-headers.js';
import { findViewTool } from '../apps.js';
import { RpcError, type RpcRequest } from '../jsonrpc.js';
import { METHODS } from '../methods.js';
import { TASK_METHODS } from '../modern/tasks.js';

export function checkMirroredHeaders(
  headers: IncomingHttpHeaders,
  { id, method, params, meta }: RpcRequest,
  catalogue: Catalogue,
  principal: Principal,
): void {
  const compare = (header: string, inBody: unknown): void => {
    if (headerMatches(headers[header], inBody)) return;
    const problem = headers[header] === undefined ? 'is missing' : "doesn't match the body";
    throw new RpcError(HEADER_MISMATCH, `The header ${header} ${problem}.`, { httpStatus: 400, id });
  };
  // A body with no version gets a clearer error later.
  if (meta?.[META.version] === undefined) return;
  compare('mcp-protocol-version', meta[META.version]);
  compare('mcp-method', method);
  const target = METHODS.get(method)?.target ?? (TASK_METHODS.includes(method) ? 'taskId' : undefined);
  if (target) compare('mcp-name', params[target]);

  if (method !== 'tools/call') return;
  const name = params.name as string;
  const tool = catalogue.findTool(name) ?? findViewTool(catalogue, principal, name);
  if (!tool || !mayUse(principal, tool)) return;
  for (const [header, value] of markedValues(listedInput(asSeenBy(tool, principal)).schema, params.arguments))
    compare(header, value);
}
