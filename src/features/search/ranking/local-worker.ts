// The local model's thread. It reports its download in percent, then 'loaded', and then takes jobs.
import { createRequire } from 'node:module';
import { parentPort, workerData } from 'node:worker_threads';
import type { Job } from './local.js';
import { loadModel } from './model-files.js';

const PACKAGES = ['onnxruntime-web', '@huggingface/tokenizers'];
const FILES = ['tokenizer.json', 'tokenizer_config.json', 'onnx/model_quantized.onnx'];
/** The input length that the model was trained for. */
const MAX_TOKENS = 256;

// The packages are optional, so their own types aren't there to import.
interface Runtime {
  env: { wasm: { numThreads: number } };
  Tensor: new (type: 'int64', data: BigInt64Array, shape: number[]) => object;
  InferenceSession: { create(model: Uint8Array): Promise<Session> };
}
interface Session {
  run(inputs: object): Promise<{ last_hidden_state: { data: Float32Array } }>;
}
interface Tokenizers {
  Tokenizer: new (vocabulary: object, settings: object) => { encode(text: string): { ids: number[] } };
}

function loadPackages(): [Runtime, Tokenizers] {
  const require = createRequire(import.meta.url);
  try {
    for (const name of PACKAGES) require.resolve(name);
  } catch {
    throw new Error(
      `\`search.embeddings: local\` needs two packages beside Toolyard. Run \`npm install ${PACKAGES.join(' ')}\`, with \`-g\` if Toolyard is global.`,
    );
  }
  return PACKAGES.map((name) => require(name)) as [Runtime, Tokenizers];
}

/** The sum of the tokens' vectors, which points the same way as their mean. */
async function embed(text: string): Promise<Float32Array> {
  const { ids } = tokenizer.encode(text);
  // Truncate, but keep the last token, which is the end marker.
  ids.splice(MAX_TOKENS - 1, ids.length - MAX_TOKENS);
  const row = (values: number[]): object => new Tensor('int64', BigInt64Array.from(values, BigInt), [1, ids.length]);
  const { last_hidden_state: states } = await session.run({
    input_ids: row(ids),
    attention_mask: row(ids.map(() => 1)),
    token_type_ids: row(ids.map(() => 0)),
  });
  const sum = new Float32Array(states.data.length / ids.length);
  states.data.forEach((value, index) => {
    sum[index % sum.length] = (sum[index % sum.length] as number) + value;
  });
  return sum;
}

const [{ env, Tensor, InferenceSession }, { Tokenizer }] = loadPackages();
env.wasm.numThreads = 1;
const { tokenizer, session } = await loadModel(
  workerData,
  FILES,
  (percent) => parentPort?.postMessage(percent),
  async ([vocabulary, settings, weights]) => ({
    tokenizer: new Tokenizer(JSON.parse(String(vocabulary)), JSON.parse(String(settings))),
    session: await InferenceSession.create(weights as Buffer),
  }),
);

parentPort?.on('message', async ({ texts, replyTo }: Job) => {
  const vectors: Float32Array[] = [];
  // Embed one text at a time. In a batch, a quantized model's vector would depend on the other texts.
  for (const text of texts) vectors.push(await embed(text));
  replyTo.postMessage(vectors);
});
parentPort?.postMessage('loaded');
