import type { Catalogue } from '../../../core/catalogue/catalogue.js';
import type { Tool } from '../../../core/catalogue/tool.js';
import { isObject, type JsonObject } from '../../../core/json.js';
import { STORED_RESULT } from '../../../core/ports/shelf.js';
import type { CompiledSchema } from '../../../core/schema/schema.js';
import { type PortableInput, portableInput, portableOutput } from './portable-schema.js';

const portableInputs = new WeakMap<CompiledSchema, PortableInput>();

/** The arguments under their real names, where the list had to show others. */
export function restoreArgumentNames(tool: Tool, given: unknown): unknown {
  const { realNames } = listedInput(tool);
  if (realNames.size === 0 || !isObject(given)) return given;
  return Object.fromEntries(Object.entries(given).map(([name, value]) => [realNames.get(name) ?? name, value]));
}

export function listedInput({ input }: Tool): PortableInput {
  let portable = portableInputs.get(input);
  if (!portable) {
    portable = orElse(
      () => portableInput(input.json),
      () => portableInput({}),
    );
    portableInputs.set(input, portable);
  }
  return portable;
}

/** Clients check a result against this, so it must also admit the notice that stands in for a stored one. */
export function listedOutput(exact: unknown, { shelf }: Catalogue): JsonObject | undefined {
  const portable = isObject(exact)
    ? orElse(
        () => portableOutput(exact),
        () => undefined,
      )
    : undefined;
  if (!portable || !shelf) return portable;
  const {
    required: _required,
    minProperties: _least,
    propertyNames: _names,
    patternProperties,
    properties,
    ...rest
  } = portable;
  return {
    ...rest,
    ...(patternProperties !== undefined && { additionalProperties: true }),
    properties: { ...(properties as JsonObject), [STORED_RESULT]: { type: 'object' } },
  };
}

/** Another server's schema may be anything, and must not fail the list of all tools. */
function orElse<T>(attempt: () => T, fallback: () => T): T {
  try {
    return attempt();
  } catch {
    return fallback();
  }
}
