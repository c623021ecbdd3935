import { ToolError } from '../../core/errors.js';
import { type ChatSettings, chatSettings } from './settings.js';

const VARIABLES = {
  baseUrl: 'OPENAI_BASE_URL',
  apiKey: 'OPENAI_API_KEY',
  model: 'OPENAI_MODEL',
  contextTokens: 'CHAT_CONTEXT_TOKENS',
  maxBytes: 'CHAT_MAX_BYTES',
  keep: 'CHAT_KEEP',
};

/** The settings of the exported tools. A model is configured only if its name and a URL or key are set. */
export function settingsFromEnvironment(): ChatSettings {
  const read = (key: keyof typeof VARIABLES): string | undefined => process.env[VARIABLES[key]]?.trim() || undefined;
  const model = { baseUrl: read('baseUrl'), apiKey: read('apiKey'), model: read('model') };
  const [contextTokens, maxBytes] = [read('contextTokens'), read('maxBytes')].map((text) => text && Number(text));
  const { data, error } = chatSettings.safeParse({
    models: model.model && (model.baseUrl || model.apiKey) ? [model] : [],
    contextTokens,
    maxBytes,
    keep: read('keep'),
  });
  if (data) return data;
  const problems = error.issues.map(
    ({ path, message }) => `${VARIABLES[path.at(-1) as keyof typeof VARIABLES]}: ${message}`,
  );
  throw new ToolError('UNAVAILABLE', problems.join(' '));
}
