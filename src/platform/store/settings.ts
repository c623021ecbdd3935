import { z } from 'zod';
import { readPostgresTls } from '../postgres/tls.js';
import { checkTlsOptions } from '../tls.js';

/** SQLite's name for an in-memory database. */
export const IN_MEMORY = ':memory:';

export const KEY_FILE = 'secret.key';

const secretKey = z.string().trim().min(32, 'Must be at least 32 characters. Make one with `openssl rand -hex 32`.');

export const secretKeySetting = z
  .union([secretKey, z.array(secretKey).min(1)], { error: 'Must be a key, or a list of keys with the newest first.' })
  .describe('Encrypts stored tokens. To rotate it, give a list: the new key, then the old.');

export const storeSetting = z
  .string()
  .regex(/^(sqlite:|postgres(ql)?:\/\/).+/, 'Must be sqlite:PATH or postgres://USER:PASSWORD@HOST/DATABASE.')
  .refine((url) => url.startsWith('sqlite:') || URL.canParse(url), 'Percent-encode any of `/ ? # %` in the password.')
  .superRefine(checkTlsOptions((url) => url.startsWith('sqlite:') || readPostgresTls(url)))
  .default('sqlite:.toolyard/state.db')
  .describe('Where the gateway keeps its state. Nothing is created until something needs it.');
