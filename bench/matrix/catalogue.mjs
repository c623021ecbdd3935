// Generated tool definitions, to list and to search.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { wordsOf } from '../lib/orders.mjs';
import { temporaryFolder } from '../lib/processes.mjs';
import { randomFor } from '../lib/random.mjs';

const VERBS = ['list', 'create', 'update', 'delete', 'archive', 'export', 'approve', 'merge'];
const NOUNS = ['invoice', 'ticket', 'branch', 'meeting', 'contact', 'shipment', 'report', 'alert', 'payment', 'page'];
const SYLLABLES = ['ka', 'lo', 'mi', 'ren', 'tu', 'vas', 'zé', 'or', 'bix', 'du', 'fen', 'gro'];
const FIELDS = [
  { type: 'string', minLength: 1 },
  { type: 'integer', minimum: 0 },
  { type: 'string', enum: VERBS },
  { type: 'array', items: { type: 'object', properties: { key: { type: 'string' }, value: { type: 'number' } } } },
];

/** `purpose` is what someone who wants this tool would search for. */
export function entryOf(index) {
  const random = randomFor(`tool ${index}`);
  const { between, pick } = random;
  const [verb, noun] = [pick(VERBS), pick(NOUNS)];
  const product = Array.from({ length: 4 }, () => pick(SYLLABLES)).join('');
  const purpose = `${verb} a ${noun} in ${product}`;
  const field = () => [pick(NOUNS), { ...pick(FIELDS), description: wordsOf(random, between(3, 10)) }];
  const tool = {
    name: `${verb}_${noun}_${index}`,
    description: `Use it to ${purpose}. ${wordsOf(random, between(5, 40))}`,
    inputSchema: { type: 'object', properties: Object.fromEntries(Array.from({ length: between(1, 6) }, field)) },
  };
  return { tool, purpose };
}

const files = new Map();

export function catalogueFile(length) {
  if (!files.has(length)) {
    files.set(length, join(temporaryFolder(), 'catalogue.json'));
    writeFileSync(files.get(length), JSON.stringify(Array.from({ length }, (_, index) => entryOf(index).tool)));
  }
  return files.get(length);
}
