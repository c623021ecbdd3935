// Tool results as a service might send them: large, unusually formatted, and sometimes corrupt.
import fc from 'fast-check';

/** Each secret contains a run of letters and digits that the redactor's byte search can find. */
export const SECRETS = ['sk-4f9c2b7e81d0a6c3', 'pä/ß"wört+Zq81x&é😀-77', 'k9Zx7Qp2'];
export const UNANCHORED = ['a1-b2/c3+d4_e5.f6!g7', 'ключ-доступа-секрет', 'x7!'];
export const PADDING = JSON.stringify('some "words" é\n'.repeat(140));

const escaped = (text, pattern) =>
  text.replace(pattern, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
const quote = JSON.stringify;
export const spellingsOf = (secret) => [
  quote(`password=${secret}`),
  quote(quote({ password: secret })),
  quote(secret).replaceAll('/', '\\/'),
  escaped(quote(secret), /[^ -~]/g),
  `"${escaped(secret, /./gs)}"`,
  `"${escaped(secret, /["cpx]/g)}"`,
  quote(`?token=${encodeURIComponent(secret)}`),
  ...['', 'a', 'ab'].map((lead) => quote(Buffer.from(`${lead}${secret}.`).toString('base64'))),
];

const space = fc.constantFrom('', '', '', '', ' ', '\t', '\n', '\r\n  ');
const objectOf = (members, gap = '') => `{${gap}${members.filter(Boolean).join(`${gap},${gap}`)}${gap}}`;
const sometimes = (...texts) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant('') }, { weight: 1, arbitrary: fc.constantFrom(...texts) });

export function results(secrets) {
  const text = fc.oneof(
    { weight: 5, arbitrary: fc.string({ unit: 'binary' }).map((value) => quote(value)) },
    { weight: 1, arbitrary: fc.constantFrom('"\\ud800"', '"\u2028\ufeff"', '"\\\\"', '"\\"}]},\\"id\\":7"') },
    { weight: 1, arbitrary: fc.constantFrom(...secrets.flatMap(spellingsOf)) },
  );
  const value = fc.oneof(
    text,
    fc.jsonValue({ maxDepth: 2 }).map((json) => quote(json)),
    fc.constantFrom('9223372036854775807', '12345678901234567.89', '1.0', '1E2', '{"isError":true}'),
  );
  const key = fc.constantFrom('"a"', '"a"', '"__proto__"', '"toJSON"', '"content"', '"é"');
  const data = fc
    .tuple(fc.array(fc.tuple(key, space, value), { maxLength: 3 }), space)
    .map(([members, gap]) => objectOf([`"pad":${PADDING}`, ...members.map(([k, s, v]) => `${k}${s}:${v}`)], gap));
  const block = fc.oneof(
    { weight: 4, arbitrary: text.map((json) => `{"type":"text","text":${json}}`) },
    { weight: 1, arbitrary: text.map((json) => `{"type":"text","text":${json},"text":"last"}`) },
    {
      weight: 1,
      arbitrary: fc.constantFrom(
        '{"type":"resource_link","name":"n","uri":"file:\\/\\/\\/a"}',
        '{"type":"resource\\u005flink","name":"n","uri":"file:///a"}',
        '{"type":"text","text":"view","_meta":{"view":"ui:\\/\\/a"}}',
        '{"type":"image","mimeType":"image/png","data":"AAAA"}',
      ),
    },
  );
  const content = fc
    .tuple(fc.array(block, { maxLength: 2 }), space)
    .map(([blocks, gap]) => `"content":${gap}[${[`{"type":"text","text":${PADDING}}`, ...blocks].join(`,${gap}`)}]`);
  const structured = fc
    .oneof(
      data,
      data,
      data.map((json) => `[${json}]`),
      value,
    )
    .map((json) => `"structuredContent":${json}`);
  return fc
    .tuple(
      sometimes('"content":[]', `"content":[${PADDING}]`, '"__proto__":{"isError":true}'),
      fc.oneof({ weight: 8, arbitrary: content }, { weight: 1, arbitrary: data.map((json) => `"content":${json}`) }),
      fc.option(structured, { freq: 3 }),
      sometimes('"isError":true', '"isError":false', '"isError":true,"isError":false', '"is\\u0045rror":true'),
      sometimes('"_meta":{"n":1}', '"_meta":{"view":"ui://a"}', '"_meta":7', `"_meta":{"n":${quote(secrets[0])}}`),
      space,
    )
    .map((parts) => Buffer.from(objectOf(parts.slice(0, -1), parts.at(-1))));
}

/** Half of the edits are near the end, because the rest of a response is mostly padding. */
export function damaged(replies) {
  const added = fc.constantFrom('', '"', '\\', '}', ']', ',', '\x00', '\xff', '\xc3', '\xef\xbb\xbf', '},"added":{');
  return fc
    .tuple(replies, fc.nat(), fc.boolean(), fc.constantFrom(0, 1, 1e6), added)
    .map(([bytes, place, isLate, removed, text]) => {
      const at = bytes.length - (place % (isLate ? 40 : bytes.length - 1)) - 1;
      return Buffer.concat([bytes.subarray(0, at), Buffer.from(text, 'latin1'), bytes.subarray(at + removed)]);
    });
}
