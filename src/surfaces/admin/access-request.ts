// Reads and validates requests for the key, role and approval routes.
import { z } from 'zod';
import { ToolError } from '../../core/errors.js';
import { parseJson } from '../../core/json.js';
import { AuthInputError } from '../../platform/auth/key-input.js';
import { readBody } from '../../platform/http/body.js';
import type { RouteRequest } from '../../platform/http/messages.js';
import type { Route, RouteContext } from '../../platform/http/route.js';

/** Makes a route of the console's API, which sends what `answer` gives. */
export type DataRoute = (method: Route['method'], path: string, answer: (context: RouteContext) => unknown) => Route;

export async function readInput<Input>(request: RouteRequest, schema: z.ZodType<Input>): Promise<Input> {
  const input = schema.safeParse(parseJson(await readBody(request)));
  if (!input.success) throw new ToolError('INVALID_INPUT', z.prettifyError(input.error));
  return input.data;
}

/** Makes routes that answer an operator's mistake with 400. */
export function refusingBadInput(route: DataRoute): DataRoute {
  return (method, path, answer) =>
    route(method, path, async (context) => {
      try {
        return await answer(context);
      } catch (failure) {
        throw failure instanceof AuthInputError ? new ToolError('INVALID_INPUT', failure.message) : failure;
      }
    });
}
