import { z } from 'zod';
import type { Redactor } from '../../../core/redaction/redactor.js';
import { decodeBody } from '../../../platform/http-client/body.js';
import { ServiceClient } from '../../../platform/http-client/client.js';
import type { EndpointSettings } from '../plugin.js';
import type { Embedder } from './vectors.js';

const answer = z.object({
  data: z.array(z.object({ index: z.number().default(0), embedding: z.array(z.number()).min(1) })),
});

export function endpointEmbedder({ model, ...service }: EndpointSettings, redactor: Redactor): Embedder {
  const client = new ServiceClient({ name: 'search.embeddings', redactor, settings: () => service });
  return {
    id: `${service.baseUrl} ${model}`,
    async embed(input, timeoutMs) {
      const response = await client.request({
        method: 'POST',
        path: '/embeddings',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ model, input }),
        timeoutMs,
      });
      const data = answer.safeParse(decodeBody(response)).data?.data;
      if (data?.length !== input.length) {
        throw new Error("The endpoint didn't answer with one vector for each text. Check `search.embeddings.baseUrl`.");
      }
      return data.sort((a, b) => a.index - b.index).map(({ embedding }) => Float32Array.from(embedding));
    },
    // Do not wait for running requests, because nothing needs their responses now.
    close: async () => void client.close(),
  };
}
