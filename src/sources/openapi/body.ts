import { randomUUID } from 'node:crypto';
import { ToolError } from '../../core/errors.js';
import { isContainer, isObject, type JsonObject, stringifyJson } from '../../core/json.js';
import { percentEncode } from '../../platform/http-client/url.js';
import { bytesOf, type FileArgument, isFile } from './files.js';
import type { Body } from './media-types.js';
import { readSerialization } from './operation.js';
import { isSet, scalarText, writePairs } from './styles.js';
import { objectOf, textOf } from './values.js';

interface Encoded {
  readonly contentType: string;
  readonly content: string | Uint8Array;
}

/** Whether a value in a field of a multipart body is a file. */
export type FileTest = (field: string, value: unknown) => value is FileArgument;

/** A value that doesn't suit the media type is sent as text. That can only happen with validation off. */
export function encodeBody(body: Body, value: unknown, holdsFile: FileTest): Encoded {
  const { kind, mediaType: contentType, encoding } = body;
  if (kind === 'json' || kind === 'patch') return { contentType, content: stringifyJson(value) };
  if (kind === 'form' && isObject(value)) return { contentType, content: encodeForm(value, encoding) };
  if (kind === 'multipart') {
    if (isObject(value)) return encodeMultipart(value, encoding, holdsFile);
    throw new ToolError('INVALID_INPUT', 'A multipart body must be an object, with a field for each part.');
  }
  if (kind === 'bytes' && isFile(value))
    return { contentType: value.contentType ?? contentType, content: bytesOf(value) };
  return { contentType, content: scalarText(value) };
}

function encodeForm(fields: JsonObject, encoding: JsonObject): string {
  return Object.entries(fields)
    .flatMap(([name, value]) =>
      isSet(value) ? writePairs(readSerialization(name, 'query', objectOf(encoding[name])), value, percentEncode) : [],
    )
    .join('&');
}

/** Avoids `FormData`, which rewrites line endings in text and can't set a part's type without making it a file. */
function encodeMultipart(fields: JsonObject, encoding: JsonObject, holdsFile: FileTest): Encoded {
  const boundary = `toolyard-${randomUUID()}`;
  const quoted = (text: string): string => `"${text.replace(/["\\\r\n]/g, encodeURIComponent)}"`;
  const part = (disposition: string, type: string | undefined, content: Buffer): Buffer[] => [
    Buffer.from(`--${boundary}\r\nContent-Disposition: form-data; ${disposition}\r\n`),
    Buffer.from(type ? `Content-Type: ${type}\r\n\r\n` : '\r\n'),
    content,
    Buffer.from('\r\n'),
  ];

  const parts = Object.entries(fields).flatMap(([name, value]) => {
    const { contentType, explode } = objectOf(encoding[name]);
    // Use the declared type only if it is a single type, not a list or a wildcard.
    const declared = textOf(contentType)?.match(/^[\w.+-]+\/[\w.+-]+$/)?.[0];
    const hasFile = [value].flat().some((item) => holdsFile(name, item));
    const items = (!hasFile && declared?.endsWith('json') ? [value] : [value].flat()).filter(isSet);
    const isJoined = !hasFile && explode === false && items.length > 1;
    return (isJoined ? [items.map(scalarText).join()] : items).flatMap((item) => {
      if (holdsFile(name, item)) {
        const type = item.contentType ?? declared ?? 'application/octet-stream';
        return part(`name=${quoted(name)}; filename=${quoted(item.filename ?? name)}`, type, bytesOf(item));
      }
      const type = declared ?? (isContainer(item) ? 'application/json' : undefined);
      return part(`name=${quoted(name)}`, type, Buffer.from(scalarText(item)));
    });
  });
  return {
    contentType: `multipart/form-data; boundary=${boundary}`,
    content: Buffer.concat([...parts, Buffer.from(`--${boundary}--\r\n`)]),
  };
}
