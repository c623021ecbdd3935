import type { ToolResult } from '../../core/definitions.js';
import type { JsonObject } from '../../core/json.js';
import { cut } from '../../core/text.js';
import type { Download, Link } from '../../platform/links/download.js';
import type { Payload } from './payload.js';
import type { StoredResult } from './repository.js';
import { shapeOf } from './shape.js';

/** The only property in a notice's structured content. */
const STORED_RESULT = 'storedResult';

// These limits keep the whole notice under 4 KiB, even after JSON escaping.
const SHAPE_BYTES = 800;
const PREVIEW_BYTES = 400;

/** Builds the notice that replaces a stored result. `reason` says why it was stored, if the cause was not its size. */
export function noticeOf(
  { text, data, rest }: Payload,
  { id, bytes, mediaType }: StoredResult,
  { fileName }: Download,
  link: Link,
  reason?: string,
): ToolResult {
  const isJson = data !== undefined;
  const lines = [
    `${reason ? `${reason}\nIts result is` : 'This result is too large to show:'} ${bytes} bytes of ${isJson ? 'JSON' : 'text'}. It is stored whole, with the id ${id}.`,
    `Shape: ${isJson ? shapeOf(data, SHAPE_BYTES) : `${countLines(text)} lines`}`,
    `It starts: ${cut(text, PREVIEW_BYTES).replace(/[^\P{Cc}\n\t]/gu, ' ')}`,
    '',
    `To read parts of it, call result_read with this id and ${isJson ? '`jq`, ' : ''}\`find\` or \`offset\`.`,
    link.command ? `Or save it, and search the file:\n${link.command}` : `Or search this file: ${link.savedAs}`,
  ];
  return {
    ...rest,
    content: [
      { type: 'text', text: lines.join('\n') },
      { type: 'resource_link', uri: link.uri, name: fileName, mimeType: mediaType, size: bytes },
      ...rest.content,
    ],
    // Some clients show the model only this part.
    structuredContent: {
      [STORED_RESULT]: { id, bytes, note: `${reason ?? 'Too large to show.'} Call result_read with this id.` },
    },
  };
}

/** Clients validate a result against the listed output schema, so that schema must also accept a notice. */
export function admittingNotice(schema: JsonObject): JsonObject {
  const {
    required: _all,
    minProperties: _least,
    propertyNames: _names,
    patternProperties,
    properties,
    ...rest
  } = schema;
  return {
    ...rest,
    ...(patternProperties !== undefined && { additionalProperties: true }),
    properties: { ...(properties as JsonObject), [STORED_RESULT]: { type: 'object' } },
  };
}

function countLines(text: string): number {
  let count = text.endsWith('\n') ? 0 : 1;
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) count++;
  return count;
}
