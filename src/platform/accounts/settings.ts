import { z } from 'zod';
import { httpUrl, section } from '../config/fields.js';

const oauthFields = {
  perCaller: z.boolean().optional().describe('Each caller signs in as themselves, on the `/account` page.'),
  grant: z
    .enum(['authorization_code', 'client_credentials'])
    .default('authorization_code')
    .describe('`client_credentials` signs in with no person. The default needs `toolyard login`.'),
  clientId: z.string().min(1).optional().describe('By default, `toolyard login` registers a client.'),
  clientSecret: z.string().trim().min(1).optional(),
  scopes: z.array(z.string().min(1)).optional().describe('By default, the scopes that the server asks for.'),
  issuer: httpUrl.optional().describe('The authorization server. By default, the one that the server names.'),
  resource: z
    .union([z.literal(false), z.string().min(1)], { error: 'Must be an address, or `false`.' })
    .optional()
    .describe('The resource that tokens are requested for. By default, the server. `false` sends no resource.'),
  callbackHost: z.enum(['127.0.0.1', 'localhost']).optional().describe('How the redirect address names this machine.'),
  callbackPort: z
    .int()
    .min(1)
    .max(65535)
    .optional()
    .describe('The port of the redirect address. By default, any free port.'),
};

export const oauthSettings = section(oauthFields)
  .refine(({ grant, clientId, clientSecret }) => grant !== 'client_credentials' || (clientId && clientSecret), {
    message: '`client_credentials` needs a `clientId` and a `clientSecret`.',
  })
  .refine(({ grant, perCaller }) => !perCaller || grant !== 'client_credentials', {
    message: '`client_credentials` signs in with no person, so it cannot be `perCaller`.',
  });

const { clientId, clientSecret, scopes, issuer, resource } = oauthFields;

/** The `oauth` key of an HTTP service. It is always per caller, because `auth` configures the shared sign-in. */
export const perCallerOAuth = section({
  perCaller: z.literal(true, { error: 'Must be `true`. For a sign-in that all callers share, use `auth`.' }),
  clientId,
  clientSecret,
  scopes,
  issuer,
  resource,
}).describe('Each caller signs in as themselves, on the `/account` page.');

export type OAuthSettings = Partial<z.output<typeof oauthSettings>>;
