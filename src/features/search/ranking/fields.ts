import { LOCAL } from '../../../core/access/principal.js';
import type { Catalogue } from '../../../core/catalogue/catalogue.js';
import type { Tool } from '../../../core/catalogue/tool.js';
import { isObject, type JsonObject } from '../../../core/json.js';
import { headOf } from '../../../core/text.js';
import { allWordsOf, spaced } from './terms.js';

const MAX_FIELD_LENGTH = 4000;
const MAX_SUMMARY_LENGTH = 200;
const MAX_TERMS_LENGTH = 50_000;
/** Small models read about 256 tokens, and some servers refuse more than 512. */
const MAX_PASSAGE_BYTES = 1000;
const MAX_DEPTH = 8;
const MAX_PIECES = 500;

export interface Field {
  /** The weight of a word in this field, relative to a word in the description. */
  readonly weight: number;
  /** BM25's b: how much less a word counts for in a long text. */
  readonly lengthPenalty: number;
  textOf(tool: Tool): string;
}

/** The fields of a tool that are indexed. */
export const FIELDS: readonly Field[] = [
  field(3, ({ name }) => withSelf(name)),
  field(1, (tool) => [titleOf(tool), summaryOf(tool)]),
  field(1, ({ entry }) => withSelf(entry.route?.path.replace(/\{[^{}]*\}/g, ''))),
  field(1, ({ definition }) => definition.description),
  field(1.5, ({ definition }) => [definition.category, definition.metadata?.tags]),
  field(0.6, ({ definition }) => definition.metadata?.examples?.map?.((each) => [each?.description, each?.input])),
  field(0.4, ({ input }) =>
    schemasIn(input.written).map((schema) => [Object.keys(membersOf(schema)), schema.description]),
  ),
  field(0.8, ({ input }) => schemasIn(input.written).map((schema) => schema.enum)),
  {
    weight: 1.5,
    // A table name should match equally well however many other tables there are.
    lengthPenalty: 0,
    // Guards on the arguments may hide some tables from callers, so a guarded tool's terms are not indexed.
    textOf: ({ entry, override, roleGuards }) =>
      override?.arguments || roleGuards.length > 0 ? '' : (entry.terms ?? []).join(' ').slice(0, MAX_TERMS_LENGTH),
  },
];

/** What a tool does, in a few words. An override's description takes the place of its source's summary. */
export function summaryOf({ entry, override, definition }: Tool): string {
  const text = (override?.description === undefined && entry.summary) || definition.description;
  return (
    text
      .slice(0, MAX_FIELD_LENGTH)
      .trim()
      .split(/[.!?]\s|[\n。]/, 1)[0]
      ?.slice(0, MAX_SUMMARY_LENGTH) ?? ''
  );
}

/** The tool's name without its source prefix. */
export const ownNameOf = ({ name }: Tool): string => name.slice(0, MAX_FIELD_LENGTH).replace(/^.+?__/, '');

const titleOf = ({ definition }: Tool): string | undefined => definition.title ?? definition.annotations?.title;

export const toolsOf = (catalogue: Catalogue): Tool[] => catalogue.listTools(LOCAL);

/** The text to embed for a tool. More prose, or the source's name, would make different tools look similar. */
export function passageOf(tool: Tool): string {
  const { metadata } = tool.definition;
  const examples = metadata?.examples?.map?.((example) => example?.description);
  return clipped(`${spaced(ownNameOf(tool))}: ${stringsIn([summaryOf(tool), metadata?.tags, examples]).join('. ')}`);
}

/** Truncates by bytes, which predict the token count better than characters do. */
export function clipped(text: string): string {
  return headOf(text, MAX_PASSAGE_BYTES);
}

/** "me" and "my" are stop words, but in `getMe` or `/me/files` they refer to the caller, so add "self". */
function withSelf(name = ''): string {
  return allWordsOf(name).some((word) => word === 'me' || word === 'my') ? `${name} self` : name;
}

function field(weight: number, read: (tool: Tool) => unknown): Field {
  return { weight, lengthPenalty: 0.3, textOf: (tool) => stringsIn(read(tool)).join(' ').slice(0, MAX_FIELD_LENGTH) };
}

function stringsIn(value: unknown, depth = 0, found: string[] = []): string[] {
  if (found.length >= MAX_PIECES || depth > MAX_DEPTH) return found;
  if (typeof value === 'string') found.push(value);
  else if (Array.isArray(value) || isObject(value)) {
    for (const part of Object.values(value)) stringsIn(part, depth + 1, found);
  }
  return found;
}

/** A schema and those within it, outermost first. */
function schemasIn(root: unknown): JsonObject[] {
  const schemas = [root].filter(isObject);
  for (const schema of schemas) {
    const { items, anyOf, oneOf, allOf } = schema;
    for (const group of [Object.values(membersOf(schema)), items, anyOf, oneOf, allOf]) {
      for (const inner of Array.isArray(group) ? group : [group]) {
        if (isObject(inner) && schemas.push(inner) >= MAX_PIECES) return schemas;
      }
    }
  }
  return schemas;
}

function membersOf({ properties, $defs }: JsonObject): JsonObject {
  const own = isObject(properties) ? properties : {};
  return isObject($defs) ? { ...$defs, ...own } : own;
}
