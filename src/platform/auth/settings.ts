import { z } from 'zod';
import { ADMIN } from '../../core/access/policy.js';
import { STORED_ID_PREFIX } from '../../core/access/principal.js';
import { didYouMean, quote } from '../../core/names.js';
import { httpUrl, section } from '../config/fields.js';
import { isLoopback } from '../http/guard.js';

const patterns = z.array(z.string().min(1)).optional();

const argumentRule = z.union(
  [
    z
      .array(z.unknown())
      .min(1)
      .transform((oneOf) => ({ oneOf })),
    section({ value: z.unknown().refine((value) => value !== undefined, 'This key is required.') }).transform(
      ({ value }) => ({ value }),
    ),
    z.union([z.string(), z.number(), z.boolean()]).transform((value) => ({ value })),
  ],
  { error: 'Must be a value, a list of values, or { value: … }.' },
);

export const argumentRules = z.record(z.string(), argumentRule);

const role = section({
  allow: patterns.describe('Names of tools and prompts, and addresses of resources. `*` is a wildcard.'),
  deny: patterns.describe("Names and addresses to forbid, even if another of the caller's roles allows them."),
  sources: patterns.describe('Allows all that these sources offer.'),
  denySources: patterns.describe('Denies all that these sources offer.'),
  readOnly: z.boolean().optional().describe('Allows only tools that are marked read-only.'),
  rateLimit: z.int().positive().optional().describe('Calls a minute, for each caller.'),
  concurrency: z.int().positive().optional().describe('Calls at once, for each caller.'),
  arguments: z
    .record(z.string(), argumentRules)
    .optional()
    .describe("Guards for this role, by a tool's name or a pattern."),
  metrics: z.boolean().optional().describe('Shows all of `/metrics`. It allows no tool.'),
}).refine((it) => !it.arguments || it.allow || it.sources || it.readOnly, {
  path: ['arguments'],
  message:
    "A role's guards apply only to the tools that it allows, and this one allows nothing. Add `allow`, `sources` or `readOnly`.",
});

const roleSettings = z
  .record(
    z.string().refine((name) => name !== ADMIN, '`admin` is built in, and allows everything. Choose another name.'),
    role,
  )
  .default({})
  .describe('What callers may use, by role. A caller with no role may use nothing.');

export const CLOCK_SKEW_SECONDS = 5;

const apiKey = section({
  key: z
    .string()
    .regex(/^[\x21-\x7e]+$/, 'A key must be visible ASCII, without spaces, to fit in a header.')
    .describe('The bearer token.'),
  role: z.string().optional().describe('What its holder may use: `admin`, or one of `roles`.'),
});

const keys = z.record(z.string(), apiKey).superRefine((named, context) => {
  const holders = new Map<string, string>();
  for (const [name, { key }] of Object.entries(named)) {
    if (name.startsWith(STORED_ID_PREFIX))
      context.addIssue({ code: 'custom', path: [name], message: `Only stored keys are named "${STORED_ID_PREFIX}…".` });
    const holder = holders.get(key);
    if (holder) context.addIssue({ code: 'custom', path: [name, 'key'], message: `"${holder}" has the same key.` });
    holders.set(key, name);
  }
});

/** Requires HTTPS except on loopback, because anyone who can alter the provider's keys in transit can forge tokens. */
export function isTrustedUrl(url: string): boolean {
  return URL.canParse(url) && (new URL(url).protocol === 'https:' || isLoopback(new URL(url).hostname));
}

const name = z.string().min(1);
const names = z.union([name, z.array(name).min(1)], { error: 'Must be a string, or a list of strings.' });

const oidc = section({
  issuer: httpUrl
    .refine(isTrustedUrl, 'Must start with https://, unless it is on this machine.')
    .describe("The provider, exactly as in its tokens' `iss`."),
  audience: names.describe("A token's `aud` must hold one of these."),
  scopes: z
    .array(z.string().regex(/^[!#-[\]-~]+$/, 'Must be one scope, with no spaces or quotes.'))
    .default([])
    .describe('What clients ask for, and tokens must have.'),
  idClaim: name.default('sub').describe('The claim that names the caller.'),
  rolesClaim: name.default('groups').describe("The claim that lists the caller's groups."),
  roles: z.record(z.string(), names).default({}).describe('The role, or roles, of each group.'),
  clientId: name.optional().describe("The gateway's own client at the provider, for signing in with a browser."),
  clientSecret: name.optional().describe("That client's secret, if it has one."),
}).describe('Takes the access tokens of an OpenID provider.');

export type OidcSettings = z.output<typeof oidc>;

export const authSettings = z
  .union(
    [
      z.literal('none'),
      section({
        roles: roleSettings,
        keys: keys.default({}).describe('API keys, by the name of their holder.'),
        oidc: oidc.optional(),
      }).superRefine(({ roles, oidc }, context) => {
        // Ignoring a misspelt role would drop its `deny` and its limits, while the group's other roles still grant
        // access.
        const known = [ADMIN, ...Object.keys(roles)];
        for (const [group, held] of Object.entries(oidc?.roles ?? {})) {
          for (const role of [held].flat().filter((role) => !known.includes(role))) {
            context.addIssue({
              code: 'custom',
              path: ['oidc', 'roles', group],
              message: unknownRoleMessage(role, known),
            });
          }
        }
      }),
    ],
    {
      error: 'Must be `none`, or a group such as `{}`, with any of `keys`, `oidc` and `roles`.',
    },
  )
  .describe('Who may call. `none` lets anyone in, on any address.');

export type AuthSettings = z.output<typeof authSettings>;

export function unknownRoleMessage(role: string, known: readonly string[]): string {
  return `No role is named ${quote(role)}. ${didYouMean(role, known) ?? `The roles are: ${known.join(', ')}.`}`;
}

export function roleNamesOf(auth: AuthSettings | undefined): string[] {
  return [ADMIN, ...Object.keys(typeof auth === 'object' ? auth.roles : {})];
}
