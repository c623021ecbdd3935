import { z } from 'zod';
import { isPattern } from '../core/catalogue/overrides.js';
import { DISCOVERY_MODES } from '../core/context.js';
import { argumentRules, authSettings } from '../platform/auth/settings.js';
import { httpUrl, section, timeout } from '../platform/config/fields.js';
import type { Plugin } from '../platform/plugin.js';
import { redisSetting } from '../platform/replicas/settings.js';
import { vaultSettings } from '../platform/secrets/settings.js';
import { secretKeySetting, storeSetting } from '../platform/store/settings.js';
import { BUILT_IN } from './built-in.js';

const overrideKeys = {
  name: z.string().min(1).optional().describe('Serves the tool under this name instead.'),
  description: z.string().optional(),
  enabled: z.boolean().optional().describe('`false` removes the tool.'),
  readOnly: z.boolean().optional().describe('Says whether the tool only reads.'),
  timeout: timeout.optional().describe('How long a call may go without a result or progress.'),
  rateLimit: z.int().positive().optional().describe('Calls a minute, for each caller.'),
  pinned: z.boolean().optional().describe('Lists the tool in search mode too.'),
  validate: z.boolean().optional().describe('Whether arguments are held to an OpenAPI or MCP schema.'),
  arguments: argumentRules.optional().describe('By name or path: a value to fix and hide it, or a list to limit it.'),
};

function overridesSchema<Shape extends z.ZodRawShape>(featureKeys: Shape) {
  return z
    .record(z.string(), section({ ...featureKeys, ...overrideKeys }))
    .superRefine((rules, context) => {
      for (const [pattern, rule] of Object.entries(rules)) {
        if (!('name' in rule && rule.name && isPattern(pattern))) continue;
        const message = 'Only one tool can be renamed, not a pattern.';
        context.addIssue({ code: 'custom', path: [pattern, 'name'], message });
      }
    })
    .default({})
    .describe('Changes to tools from any source, by name or by a pattern with `*`.');
}

const gatewayKeys = {
  $schema: z.string().optional().describe('For editors.'),
  host: z.string().min(1).default('127.0.0.1').describe('The address to listen on. Any but loopback needs `auth`.'),
  port: z.int().min(0).max(65535).default(3000).describe('0 takes any free port.'),
  publicUrl: httpUrl
    .overwrite((url) => url.replace(/\/$/, ''))
    .optional()
    .describe('Where callers reach the gateway from outside. Needs `auth`.'),
  allowedHosts: z.array(z.string()).default([]).describe("Host names to answer to, beside loopback and `publicUrl`'s."),
  allowedOrigins: z.array(z.string()).default([]).describe('Web origins whose pages may call.'),
  plugins: z
    .array(z.string().min(1))
    .default([])
    .describe('Modules or packages that export `defineSource(…)` or `defineFeature(…)`.'),
  discovery: z.enum(DISCOVERY_MODES).default('list').describe('Whether MCP lists every tool, or a way to search them.'),
  store: storeSetting,
  secretKey: secretKeySetting.optional(),
  redis: redisSetting.optional(),
  auth: authSettings.optional(),
  vault: vaultSettings.optional(),
};

type BuiltIn = (typeof BUILT_IN)[number];
type PluginKeys = { [P in BuiltIn as P['schema'] extends z.ZodType ? P['key'] : never]: NonNullable<P['schema']> };
type OverrideKeys = { [P in BuiltIn as keyof NonNullable<P['overrides']>]: ValueOf<NonNullable<P['overrides']>> };
type ValueOf<Shape> = Extract<Shape[keyof Shape], z.ZodType>;

/** Every key of `toolyard.yaml`, with those of the given plug-ins. */
export function schemaWith(plugins: readonly Plugin[]) {
  const keys = plugins.flatMap(({ key, schema }) => (schema ? [[key, schema]] : []));
  const overrides = overridesSchema<OverrideKeys>(Object.assign({}, ...plugins.map(({ overrides }) => overrides)));
  const taken = [...Object.keys(gatewayKeys), 'overrides', 'registry'];
  for (const { key } of plugins) {
    if (taken.includes(key)) throw new Error(`plugins: the key "${key}" is taken. Give the plug-in another.`);
    taken.push(key);
  }
  const ruleKeys = [overrideKeys, ...plugins.map(({ overrides = {} }) => overrides)].flatMap(Object.keys);
  const repeated = ruleKeys.find((key, index) => ruleKeys.indexOf(key) !== index);
  if (repeated) throw new Error(`plugins: the key "${repeated}" of \`overrides\` is taken. Give the plug-in another.`);
  return section({ ...gatewayKeys, ...(Object.fromEntries(keys) as PluginKeys), overrides });
}

export const settingsSchema = schemaWith(BUILT_IN);

export type Settings = z.output<typeof settingsSchema>;
export type SettingsInput = z.input<typeof settingsSchema>;
