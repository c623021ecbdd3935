import pg from 'pg';
import { parse as parseArray } from 'postgres-array';
import { toScalar } from '../placeholders.js';
import { binary, float, integer, json, timestamp } from '../values.js';

export type Decode = (text: string) => unknown;
/** Maps the OID of each array type to the OID of its element type. */
export type ArrayTypes = Readonly<Record<number, number>>;

const {
  BOOL,
  INT2,
  INT4,
  INT8,
  OID,
  FLOAT4,
  FLOAT8,
  JSON: JSON_TEXT,
  JSONB,
  TIMESTAMP,
  TIMESTAMPTZ,
} = pg.types.builtins;

/** All other types stay as the text that PostgreSQL prints. */
const DECODERS: Record<number, Decode> = {
  [BOOL]: (text) => text === 't',
  [INT2]: Number,
  [INT4]: Number,
  [OID]: Number,
  [INT8]: integer,
  [FLOAT4]: float,
  [FLOAT8]: float,
  [JSON_TEXT]: json,
  [JSONB]: json,
  [TIMESTAMP]: timestamp,
  [TIMESTAMPTZ]: timestamp,
};

export function decoderFor(type: number, arrayTypes: ArrayTypes): Decode {
  const elementType = arrayTypes[type];
  if (elementType === undefined) return DECODERS[type] ?? String;
  const decodeElement = decoderFor(elementType, arrayTypes);
  return (text) => parseArray(text, decodeElement);
}

/** `type` decides whether an array is sent as JSON or as an SQL array. */
export function encode(value: unknown, type?: number): string | Buffer | null {
  if (Array.isArray(value) && type !== JSON_TEXT && type !== JSONB) return arrayLiteral(value);
  const scalar = toScalar(value);
  return scalar === null || Buffer.isBuffer(scalar) ? scalar : String(scalar);
}

function arrayLiteral(items: unknown[]): string {
  const literals = items.map((item) => {
    if (Array.isArray(item)) return arrayLiteral(item);
    const text = Buffer.isBuffer(item) ? binary(item) : encode(item);
    return text === null ? 'NULL' : `"${String(text).replace(/["\\]/g, '\\$&')}"`;
  });
  return `{${literals.join(',')}}`;
}
