import { randomUUID } from 'node:crypto';
import { type JsonObject, stringifyJson } from '../../core/json.js';
import { percentEncode } from '../../platform/http-client/url.js';
import { bytesOf, type FileArgument } from './files.js';
import { type Body, readSerialization } from './operation.js';
import { isSet, scalarText, writePairs } from './styles.js';
import { objectOf, textOf } from './values.js';

interface Encoded {
  readonly contentType: string;
  readonly content: string | Uint8Array;
}

export function encodeBody(body: Body, value: unknown, files: ReadonlySet<string>): Encoded {
  const contentType = body.mediaType;
  switch (body.kind) {
    case 'json':
      return { contentType, content: stringifyJson(value) };
    case 'text':
      return { contentType, content: String(value) };
    case 'form':
      return { contentType, content: encodeForm(objectOf(value), body.encoding) };
    case 'multipart':
      return encodeMultipart(objectOf(value), body.encoding, files);
    case 'bytes':
      return { contentType: (value as FileArgument).contentType ?? contentType, content: bytesOf(objectOf(value)) };
  }
}

function encodeForm(fields: JsonObject, encoding: JsonObject): string {
  return Object.entries(fields)
    .flatMap(([name, value]) =>
      isSet(value) ? writePairs(readSerialization(name, 'query', objectOf(encoding[name])), value, percentEncode) : [],
    )
    .join('&');
}

/** Not `FormData`, which rewrites line ends in text, and can't give a part a type without making it a file. */
function encodeMultipart(fields: JsonObject, encoding: JsonObject, files: ReadonlySet<string>): Encoded {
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
    // A list or a range of types names none to send.
    const declared = textOf(contentType)?.match(/^[\w.+-]+\/[\w.+-]+$/)?.[0];
    const isJson = !files.has(name) && declared?.endsWith('json');
    const items = (isJson ? [value] : [value].flat()).filter(isSet);
    if (files.has(name)) {
      return (items as FileArgument[]).flatMap((file) => {
        const type = file.contentType ?? declared ?? 'application/octet-stream';
        return part(`name=${quoted(name)}; filename=${quoted(file.filename ?? name)}`, type, bytesOf(file));
      });
    }
    return (explode === false && items.length > 1 ? [items.map(scalarText).join()] : items).flatMap((item) => {
      const type = declared ?? (typeof item === 'object' ? 'application/json' : undefined);
      return part(`name=${quoted(name)}`, type, Buffer.from(scalarText(item)));
    });
  });
  return {
    contentType: `multipart/form-data; boundary=${boundary}`,
    content: Buffer.concat([...parts, Buffer.from(`--${boundary}--\r\n`)]),
  };
}
