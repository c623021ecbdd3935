import { isReadOnly } from '../../core/catalogue/hints.js';
import type { Tool } from '../../core/catalogue/tool.js';
import { isObject, type JsonObject, stringifyJson } from '../../core/json.js';
import { commentOf, keyOf, TypeWriter } from '../../core/schema/typescript.js';
import { cut, headOf } from '../../core/text.js';

const INPUT_BUDGET = 2400;
const RESULT_BUDGET = 800;
const TOOL_COMMENT_BYTES = 1000;
const FIELD_COMMENT_BYTES = 300;
const SENTENCE_END = /(?<=[.!?])(?<!\b(?:e\.g|i\.e)\.)\s+(?=[A-Z])/;
/** Matches sentences that say what to send: values, numbers, formats and rules. */
const INSTRUCTS =
  /["`:\d]|\s'|\b(must|requires?|required|defaults?|format|examples?|e\.g|one of|cannot|only (if|when)|use|set|omit\w*)\b/i;
const FILLER = new Set(
  'a an the of to for by in is was were or if this that which name given set whether filter only show items'.split(' '),
);

export interface Described {
  readonly tool: Tool;
  readonly result: unknown;
  /** Whether `result` comes from what the caller has seen, rather than from the tool. */
  readonly isLearned: boolean;
}

/** Declares the `tools` object of a script, with only the given tools. */
export function declare(tools: ReadonlyMap<string, Described>, problems: readonly string[]): string {
  const writer = new TypeWriter();
  const added = Array.from(tools, ([name, { tool, result, isLearned }]) => {
    const comment = fieldComment.bind(undefined, wordsOf(name));
    const input = writer.add(tool.input.json, { budget: INPUT_BUDGET, comment });
    const output = writer.add(isObject(result) ? result : {}, { budget: RESULT_BUDGET });
    const { definition } = tool;
    const about = `${isReadOnly(definition) ? '(read-only) ' : ''}${cut(plain(definition.description), TOOL_COMMENT_BYTES)}`;
    const origin = isLearned ? commentOf(result ? 'as seen so far' : 'call it once to learn its type') : '';
    return () => `${commentOf(about)}\n${keyOf(name)}(input:${input()}):Promise<${output()}${origin}>`;
  });
  const methods = added.map((write) => write());
  const object = methods.length > 0 ? ['declare const tools:{', ...methods, '}'] : [];
  return [...problems.map(commentOf), ...object, ...writer.declarations()].join('\n');
}

/** Keeps the first sentence and any instructions. It drops them if they only repeat nearby names and values. */
function fieldComment(toolWords: readonly string[], field: JsonObject, key: string, holder: JsonObject): string {
  const { description, format } = field;
  const sentences = typeof description === 'string' ? plain(description).split(SENTENCE_END) : [];
  const text = sentences.filter((sentence, index) => index === 0 || INSTRUCTS.test(sentence)).join(' ');
  const shown = new Set([...toolWords, ...namesIn(holder), ...wordsOf(`${key} ${stringifyJson(field.enum ?? [])}`)]);
  const saysMore = wordsOf(text).some((word) => !FILLER.has(word) && !shown.has(word));
  return [
    saysMore && cut(text.replace(/\.$/, ''), FIELD_COMMENT_BYTES),
    typeof format === 'string' && !/format/i.test(text) && cut(format, 40),
    field.default !== undefined && !/default/i.test(text) && `default ${cut(stringifyJson(field.default), 40)}`,
  ]
    .filter(Boolean)
    .join('; ');
}

/** The words in the required fields' names. Descriptions tend to repeat them, as in "owner of the repo". */
function namesIn({ required }: JsonObject): string[] {
  return Array.isArray(required) ? wordsOf(stringifyJson(required.slice(0, 50))) : [];
}

/** A model can't follow a Markdown link, so only its words are kept. */
function plain(description: string): string {
  return headOf(description.trim(), 2000).replace(/\[([^[\]]*)\]\(https?:[^\s()]*\)/g, '$1');
}

function wordsOf(text: string): string[] {
  return (
    text
      .replace(/(?<=[a-z])(?=[A-Z])/g, ' ')
      .toLowerCase()
      .match(/[\p{L}\d]+/gu) ?? []
  );
}
