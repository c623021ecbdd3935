// A password such as `postgres` is also an ordinary word, so only the surrounding text shows whether it is a secret.

const QUOTE = String.raw`(?:\\{0,7}["']|&quot;)`;
const SPACE = String.raw`(?:\s|\\{1,4}[nrt]){0,40}`;
const NAME = String.raw`[\w.-]{1,80}`;
const SCHEME = '(?:(?:bearer|basic|token|api-?key) )?';

const before = (pattern: string): RegExp => new RegExp(`(?<=${pattern})`, 'iy');
const IN_URL = before(String.raw`(?::(?:\\{0,4}/){2}[^\s:/]{0,200}:|%3A%2F%2F[\w.-]{0,200}%3A)`);
const AFTER_BEARER = before(String.raw`\bbearer `);
/** Each way to write a value after its name, which is the first group. */
const AFTER_NAME = [
  // "password": "…", password=…, Authorization: Bearer …
  `(${NAME})${QUOTE}? {0,40}(?::|=>?|%3D)${SPACE}\\[?${SPACE}${QUOTE}?${SCHEME}`,
  // --password …, ["--password", "…"]
  `--(${NAME})(?: |${QUOTE},${SPACE}${QUOTE})`,
  // PASSWORD '…'
  `(${NAME}) ${QUOTE}`,
  // { name: PASSWORD, value: … }
  `(${NAME})${QUOTE}?,?${SPACE}${QUOTE}?value${QUOTE}?: ?${QUOTE}?${SCHEME}`,
  // <password>…
  `<(${NAME})>`,
].map(before);
const AFTER_JSON_KEY = before(`"\\s{0,40}:${SPACE}\\[?${SPACE}`);
const IN_QUERY = before('[?&]key=');
const AT_SIGN = /@|%40/y;
const END_OF_VALUE = /$|[\s"'\\&;,<)\]}#]|%26|\.(?!\w)/y;

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** Whether the text from `start` to `end` is a URL's password, or the whole value of a name that `isCredential`. */
export function standsAsCredential(
  text: string,
  start: number,
  end: number,
  isCredential: (name: string) => boolean,
): boolean {
  if (matchAt(AT_SIGN, text, end)) return matchAt(IN_URL, text, start) !== null;
  // What follows a JSON key without quotes is a number, and a mask in its place would break the JSON.
  if (!matchAt(END_OF_VALUE, text, end) || matchAt(AFTER_JSON_KEY, text, start)) return false;
  if (matchAt(AFTER_BEARER, text, start) || matchAt(IN_QUERY, text, start)) return true;
  return AFTER_NAME.some((pattern) => {
    const name = matchAt(pattern, text, start)?.[1];
    // Outside a query string, a field named `key` nearly always identifies a map entry, a tag or a ticket.
    return name !== undefined && name.toLowerCase() !== 'key' && isCredential(name);
  });
}
