import { isObject, type JsonObject } from '../json.js';
import { type PortableInput, portableInput, portableOutput } from '../schema/portable-schema.js';
import type { CompiledSchema } from '../schema/schema.js';
import type { Tool } from './tool.js';

const portableInputs = new WeakMap<CompiledSchema, PortableInput>();

/** Restores the real names of arguments that the list had to rename. */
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

export function listedOutput(exact: unknown): JsonObject | undefined {
  if (!isObject(exact)) return undefined;
  return orElse(
    () => portableOutput(exact),
    () => undefined,
  );
}

/** Another server's schema may be anything, and must not fail the list of all tools. */
function orElse<T>(attempt: () => T, fallback: () => T): T {
  try {
    return attempt();
  } catch {
    return fallback();
  }
}
