import mysql, { type ConnectionOptions, type FieldPacket } from 'mysql2';
import { binary, integer, json, timestamp } from '../values.js';

const { Types } = mysql;

/** Keeps the driver from rounding or reinterpreting anything. */
export const EXACT_VALUES = {
  rowsAsArray: true,
  dateStrings: true,
  jsonStrings: true,
  supportBigNumbers: true,
  bigNumberStrings: true,
  // The driver's parser would drop a geometry's type and SRID.
  typeCast: (field, next) => (field.type === 'GEOMETRY' ? field.buffer() : next()),
} satisfies ConnectionOptions;

export function jsonForm(value: unknown, field: FieldPacket): unknown {
  if (value === null) return null;
  if (field.extendedFormat === 'json') return jsonOrText(String(value));
  switch (field.columnType) {
    case Types.JSON:
      return json(String(value));
    case Types.LONGLONG:
      return integer(String(value));
    case Types.FLOAT:
      return shortestFloat(Number(value));
    case Types.BIT:
      return integer(BigInt(`0x0${(value as Buffer).toString('hex')}`));
    case Types.DATETIME:
      return dateTime(String(value));
    case Types.TIMESTAMP:
      return `${dateTime(String(value))}Z`;
    default:
      return value instanceof Uint8Array ? binary(value) : value;
  }
}

function dateTime(text: string): string {
  return timestamp(text.includes('.') ? text.replace(/\.?0*$/, '') : text);
}

/** MariaDB stores JSON as text with a check that can be disabled, so the text may be invalid. */
function jsonOrText(text: string): unknown {
  try {
    return json(text);
  } catch {
    return text;
  }
}

/** Finds the shortest decimal for a 32-bit float. Otherwise 0.1 would appear as 0.10000000149011612. */
function shortestFloat(value: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}
