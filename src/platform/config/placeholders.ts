// A reference that depends on the caller stays in the settings as a placeholder, which each call fills in.
import { randomUUID } from 'node:crypto';
import type { SecretReference } from './references.js';

export const CALLER_ID = `\${caller.id}`;
export const CALLER_TOKEN = `\${caller.token}`;

/** Random, so that the value of a variable, file or secret cannot be mistaken for a placeholder. */
const MARK = randomUUID().replaceAll('-', '');
const PLACEHOLDER = new RegExp(`${MARK}<([\\w-]*)>`, 'g');
/** The placeholder for a caller's pasted token. It cannot collide with a secret's placeholder, which is longer. */
export const TOKEN_PLACEHOLDER = `${MARK}<token>`;

/** The settings that may have placeholders. */
export interface Fillable {
  readonly apiKey?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly env?: Readonly<Record<string, string>>;
  readonly oauth?: { readonly perCaller?: boolean };
}

/** Returns the placeholder for a caller's secret, or for the caller's id if no secret is given. */
export function placeholderFor(secret?: SecretReference): string {
  return `${MARK}<${secret ? Buffer.from(JSON.stringify(secret)).toString('base64url') : ''}>`;
}

/** Removes the random mark, so that settings can be compared between processes. */
export function withoutMark(text: string): string {
  return text.replaceAll(MARK, '');
}

export function hasPlaceholder(text: string | undefined): boolean {
  return text?.includes(MARK) ?? false;
}

export function isPersonal(settings: Fillable): boolean {
  return settings.oauth?.perCaller === true || textsOf(settings).some(hasPlaceholder);
}

/** How callers connect their own accounts, or undefined if they don't. */
export function accountKindOf(settings: Fillable): 'oauth' | 'token' | undefined {
  if (settings.oauth?.perCaller) return 'oauth';
  return textsOf(settings).some((text) => text.includes(TOKEN_PLACEHOLDER)) ? 'token' : undefined;
}

function textsOf({ apiKey = '', headers = {}, env = {} }: Fillable): string[] {
  return [apiKey, ...Object.values(headers), ...Object.values(env)];
}

export async function fillPlaceholders(
  text: string,
  { id, token }: { id: string; token?: string },
  read: (secret: SecretReference) => Promise<string>,
): Promise<string> {
  const values = await Promise.all(
    [...text.matchAll(PLACEHOLDER)].map(async ([whole, body]) => {
      if (!body) return id;
      if (whole === TOKEN_PLACEHOLDER) {
        if (token === undefined) throw new Error('Its callers paste their own tokens.');
        return token;
      }
      const { path, key }: SecretReference = JSON.parse(Buffer.from(body, 'base64url').toString());
      return read({ path: path.replaceAll(CALLER_ID, () => id), key });
    }),
  );
  return text.replace(PLACEHOLDER, () => values.shift() ?? '');
}
