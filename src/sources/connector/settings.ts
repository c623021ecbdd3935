import { z } from 'zod';
import { httpUrl, section } from '../../platform/config/fields.js';
import { type ServiceAuth, serviceFields, type TimeoutPreset } from '../../platform/http-client/settings.js';

export const connectorSettings = section({
  apiUrl: httpUrl.optional().describe('What each path is appended to.'),
  ...serviceFields,
  values: z
    .record(z.string(), z.string())
    .optional()
    .describe('Anything else, for the connector to read in `this.config`.'),
});

export type ConnectorSettings = z.output<typeof connectorSettings>;

/** A connector's settings, with every other key of its secret. */
export interface ConnectorConfig extends Omit<z.input<typeof connectorSettings>, 'auth' | 'timeout' | 'values'> {
  /** Missing fields are taken from `username`, `password`, `client_id`, `client_secret` and `token_url`. */
  auth?: Partial<ServiceAuth> & Pick<ServiceAuth, 'type'>;
  timeout?: Timeout;
  [key: string]: unknown;
}

/** A preset, milliseconds, or a duration such as `5s`. */
export type Timeout = TimeoutPreset | number | (string & {});
