// A source that makes a tool for each query and mutation of a GraphQL service. See docs/plugins.md.
import {
  defineSource,
  type Host,
  parseJson,
  ServiceClient,
  serviceFields,
  stringifyJson,
  ToolError,
  type UnifiedToolDefinition,
} from 'toolyard';
import { z } from 'zod';
import { INTROSPECTION, type Schema, type Send, toolsOf } from './tools.js';

const settingsSchema = z.object({
  url: z.url({ protocol: /^https?$/ }),
  depth: z
    .int()
    .min(1)
    .max(4)
    .default(2)
    .describe('How many levels of fields a result has, unless the caller chooses.'),
  ...serviceFields,
});

export const graphql = defineSource({
  key: 'graphql',
  description: 'GraphQL services whose queries and mutations become tools, by name.',
  schema: settingsSchema,
  open: (settings, host) => new GraphqlSource(settings, host),
});

class GraphqlSource {
  entries: UnifiedToolDefinition[] = [];
  problem?: string;
  starting?: Promise<void>;
  readonly #client: ServiceClient;
  #retry?: NodeJS.Timeout;
  #isClosed = false;

  constructor(
    private readonly settings: z.output<typeof settingsSchema>,
    private readonly host: Host,
  ) {
    const service = { ...settings, baseUrl: settings.url };
    // The client handles authentication, timeouts and size limits, and registers its credentials for redaction.
    this.#client = new ServiceClient({ name: host.name, redactor: host.redactor, settings: () => service });
    this.starting = this.#introspect(1000);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#retry);
    await this.#client.close();
  }

  async #introspect(retryMs: number): Promise<void> {
    try {
      const { result } = await this.#send(INTROSPECTION, {});
      this.entries = toolsOf(this.host.name, result as Schema, this.settings.depth, this.#send);
      this.problem = undefined;
    } catch (failure) {
      this.problem = this.host.redactor.text(`Can't read its GraphQL schema. ${(failure as Error).message}`);
      if (!this.#isClosed) this.#retry = setTimeout(() => this.#introspect(Math.min(retryMs * 2, 60_000)), retryMs);
    }
    this.starting = undefined;
    if (!this.#isClosed) this.host.changed();
  }

  readonly #send: Send = async (query, variables, call) => {
    const headers = { 'content-type': 'application/json', accept: 'application/json' };
    const body = stringifyJson({ query, variables });
    const response = await this.#client.request({ method: 'POST', path: '', headers, body }, call);
    const { data, errors } = this.#read(response.body);
    // A partial result is returned with its errors. The call fails only if there are errors and no result.
    if (!errors?.length) return { result: data?.result };
    if (data?.result != null) return { result: data.result, errors };
    throw new ToolError('UPSTREAM_ERROR', errors.map(({ message }) => message).join('\n'), { details: { errors } });
  };

  #read(body: Buffer): z.output<typeof replySchema> {
    try {
      return replySchema.parse(parseJson(body));
    } catch {
      throw new ToolError('UPSTREAM_ERROR', `"${this.host.name}" gave no GraphQL reply. Check its \`url\`.`);
    }
  }
}

const replySchema = z
  .object({
    data: z.object({ result: z.unknown() }).nullish(),
    errors: z.array(z.looseObject({ message: z.string() })).nullish(),
  })
  .refine(({ data, errors }) => data || errors?.length);
