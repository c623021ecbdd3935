// These keep every digit, so that an ID above 2^53 is not rounded when it is sent or displayed.
import { parseExactly, stringifyExactly } from '../src/core/json-text.js';

export const parse = <T = unknown>(text: string): T => parseExactly(text) as T;
export const stringify = (value: unknown, indent?: number): string => stringifyExactly(value, indent) ?? '';
