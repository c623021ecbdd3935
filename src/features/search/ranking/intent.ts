import type { Tool } from '../../../core/catalogue/tool.js';
import { ownNameOf, summaryOf } from './fields.js';
import { allWordsOf, termOf } from './terms.js';

/** What a tool does to its object, or what a query wants done. `other` is a change of any other kind. */
export const ACTIONS = ['unknown', 'get', 'list', 'search', 'create', 'update', 'delete', 'other'] as const;

export type Action = (typeof ACTIONS)[number];

/** How well a tool of each action serves a query, up to 1. */
export type Fit = Readonly<Record<Action, number>>;

const GENERAL_VERBS = tableOf<Action>(
  {
    get: 'get fetch retrieve read show view describe return',
    list: 'list',
    search: 'search find',
    create: 'create add insert new',
    update: 'update edit modify change patch set replace',
    delete: 'delete remove destroy',
  },
  termOf,
);

const METHODS: Record<string, Action> = {
  GET: 'get',
  HEAD: 'get',
  POST: 'other',
  PUT: 'update',
  PATCH: 'update',
  DELETE: 'delete',
};

/** The action is only a guess, so a tool with the wrong action still keeps this fraction of its score. */
const WORST_FIT = 0.6;

const FITS = {
  read: fit({ get: 1, list: 1, search: 0.8 }),
  get: fit({ get: 1, list: 0.8, search: 0.6 }),
  list: fit({ get: 0.7, list: 1, search: 0.7 }),
  search: fit({ get: 0.7, list: 0.8, search: 1 }),
  create: fit({ create: 1, other: 0.7, update: 0.5 }),
  update: fit({ update: 1, other: 0.7, create: 0.4, delete: 0.2 }),
  delete: fit({ delete: 1, other: 0.5, update: 0.3 }),
  change: fit({ create: 1, update: 1, other: 1, delete: 0.6 }),
  none: fit({ get: 1, list: 1, search: 1, create: 0.9, update: 0.8, other: 0.9, delete: 0.6 }),
};

/** Words that start a request. They are not stemmed, because "closed issues" is not a request to close anything. */
const OPENERS = tableOf<keyof typeof FITS>(
  {
    read: 'what which who whose when where show see view display check get fetch retrieve count',
    get: 'read describe download inspect',
    list: 'list enumerate browse',
    search: 'search find lookup locate',
    create: 'create add new insert register submit post write upload invite attach publish generate send comment reply',
    update: 'update edit modify change rename set replace close reopen mark move archive',
    delete: 'delete remove erase destroy drop purge clear revoke uninstall',
    change: 'make assign merge cancel stop start run trigger enable disable approve put grant restart',
  },
  (word) => word,
);

/** Whether a term is a generic verb such as "get", which names an action but not its object. */
export const isGeneralVerb = (term: string): boolean => GENERAL_VERBS.has(term);

export function actionOf(tool: Tool): Action {
  const [opener = ''] = allWordsOf(summaryOf(tool));
  const said = [opener, ...allWordsOf(ownNameOf(tool))].map((word) => GENERAL_VERBS.get(termOf(word))).find(Boolean);
  const { method = '', path = '' } = tool.entry.route ?? {};
  const done = METHODS[method];
  if (done === 'get') {
    if (said === 'list' || said === 'search') return said;
    return path.endsWith('s') ? 'list' : 'get';
  }
  if (done === 'delete') return done;
  return said ?? done ?? 'unknown';
}

/** `words` must be all of the query's words in order, including stop words. */
export function fitFor(words: readonly string[]): Fit {
  const [first = '', second = ''] = words;
  if (/^(?:is|are|does|did|has|have)$/.test(first) || (first === 'how' && /^(?:many|much)$/.test(second)))
    return FITS.read;
  // "Open an issue" asks to create, whereas "open issues" asks to read.
  if (/^(?:open|file|start|make|leave)$/.test(first) && /^an?$/.test(second)) return FITS.create;
  const kind = words.map((word) => OPENERS.get(word)).find(Boolean) ?? 'none';
  return FITS[kind];
}

function fit(given: Partial<Fit>): Fit {
  const shares: Partial<Fit> = { unknown: 0.75, ...given };
  return Object.fromEntries(
    ACTIONS.map((action) => [action, WORST_FIT + (1 - WORST_FIT) * (shares[action] ?? 0)]),
  ) as Fit;
}

function tableOf<K extends string>(lists: Partial<Record<K, string>>, keyOf: (word: string) => string): Map<string, K> {
  const rows = Object.entries(lists) as [K, string][];
  return new Map(rows.flatMap(([kind, words]) => words.split(' ').map((word) => [keyOf(word), kind] as const)));
}
