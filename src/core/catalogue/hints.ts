// Reads the hints in a tool's annotations and `_meta`.

import type { UnifiedToolDefinition } from '../definitions.js';
import { isObject, type JsonObject } from '../json.js';
import type { Tool } from './tool.js';

type Annotations = UnifiedToolDefinition['annotations'];

const STANDARD_HINT = /^(readOnly|destructive|idempotent|openWorld)Hint$/;

/** Only `true` counts. A write that is taken for a read may be cached, or run by a caller who may only read. */
export function isReadOnly({ annotations }: Pick<UnifiedToolDefinition, 'annotations'>): boolean {
  return annotations?.readOnlyHint === true;
}

/** Leaves out a hint such as `"false"`, which a hook or a client would take for true. */
export function withoutMisleadingHints(annotations: Annotations): Annotations {
  const entries = Object.entries(annotations ?? {});
  const sound = entries.filter(([name, value]) => !(STANDARD_HINT.test(name) && value && value !== true));
  return sound.length === entries.length ? annotations : Object.fromEntries(sound);
}

/** Under the MCP Apps extension: whether a client can show the tool's result in a page of the server's own. */
export function hasView(tool: Tool): boolean {
  return typeof (uiOf(tool).resourceUri ?? tool.definition._meta?.['ui/resourceUri']) === 'string';
}

/** By default, both the model and the server's MCP Apps views may use a tool. */
export function isVisibleTo(user: 'model' | 'app', tool: Tool): boolean {
  const { visibility } = uiOf(tool);
  return !Array.isArray(visibility) || visibility.includes(user);
}

function uiOf(tool: Tool): JsonObject {
  const ui = tool.definition._meta?.ui;
  return isObject(ui) ? ui : {};
}
