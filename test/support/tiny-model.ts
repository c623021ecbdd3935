// A one-layer llama model in GGUF version 3. Each token that it generates is a random letter or a space.
const TYPE = { uint32: 4, int32: 5, float32: 6, string: 8, array: 9 };
const TOKEN = { normal: 1, unknown: 2, control: 3, byte: 6 };
const WIDTH = 32;
const ALIGNMENT = 32;

const bytesOf = (typed) => Buffer.from(typed.buffer);
const size = (value) => bytesOf(BigUint64Array.of(BigInt(value)));
const encode = {
  uint32: (value) => bytesOf(Uint32Array.of(value)),
  int32: (value) => bytesOf(Int32Array.of(value)),
  float32: (value) => bytesOf(Float32Array.of(value)),
  string: (text) => [size(Buffer.byteLength(text)), Buffer.from(text)],
};

function field(name, type, value) {
  const typed = Array.isArray(value)
    ? [encode.uint32(TYPE.array), encode.uint32(TYPE[type]), size(value.length), value.map(encode[type])]
    : [encode.uint32(TYPE[type]), encode[type](value)];
  return [encode.string(name), typed];
}

/** The model uses about one token per byte, which is the worst case for a token budget, and never stops by itself. */
export function tinyModel() {
  const vocabulary = [
    ['<unk>', TOKEN.unknown],
    ['<s>', TOKEN.control],
    ['</s>', TOKEN.control],
    ...Array.from({ length: 256 }, (_, byte) => [`<0x${Buffer.of(byte).toString('hex').toUpperCase()}>`, TOKEN.byte]),
    ...[...'▁abcdefghijklmnopqrstuvwxyz'].map((letter) => [letter, TOKEN.normal]),
  ];
  const fields = [
    field('general.architecture', 'string', 'llama'),
    ...Object.entries({
      context_length: 8192,
      block_count: 1,
      embedding_length: WIDTH,
      feed_forward_length: WIDTH,
      'attention.head_count': 1,
    }).map(([name, value]) => field(`llama.${name}`, 'uint32', value)),
    field('llama.attention.layer_norm_rms_epsilon', 'float32', 1e-6),
    field('tokenizer.ggml.model', 'string', 'llama'),
    field(
      'tokenizer.ggml.tokens',
      'string',
      vocabulary.map(([text]) => text),
    ),
    field(
      'tokenizer.ggml.token_type',
      'int32',
      vocabulary.map(([, kind]) => kind),
    ),
  ];

  // The layer is all zeros and every embedding all ones, so a token's score is the sum of its output row.
  const table = [WIDTH, vocabulary.length];
  const tensors = [
    ['token_embd', table, () => 1],
    ['output', table, (row) => (vocabulary[row][1] === TOKEN.normal ? 1 : -1)],
    ...['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'].map((name) => [name, [WIDTH], () => 1]),
    ...['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'].map((name) => [
      `blk.0.${name}`,
      [WIDTH, WIDTH],
      () => 0,
    ]),
  ];
  let weights = Buffer.alloc(0);
  const directory = tensors.map(([name, shape, valueOfRow]) => {
    const offset = weights.length;
    const values = new Float32Array(WIDTH * (shape[1] ?? 1)).map((_, index) => valueOfRow(Math.floor(index / WIDTH)));
    weights = Buffer.concat([weights, bytesOf(values)]);
    const float32Tensor = encode.uint32(0);
    return [encode.string(`${name}.weight`), encode.uint32(shape.length), shape.map(size), float32Tensor, size(offset)];
  });

  const parts = [Buffer.from('GGUF'), encode.uint32(3), size(tensors.length), size(fields.length), fields, directory];
  const header = Buffer.concat(parts.flat(Number.POSITIVE_INFINITY));
  return Buffer.concat([header, Buffer.alloc(-header.length & (ALIGNMENT - 1)), weights]);
}
