import { termOf } from './terms.js';

/** The weight of a synonym, relative to an exact match. */
const SAME = 0.9;
const NEAR = 0.55;

/** Each group is one word, written in several ways. */
const SPELLINGS = `repo repository, org organization organisation, config configuration, env environment, var variable,
  db database, dir directory folder, doc document documentation, msg message, info information, app application,
  admin administrator, auth authentication, id identifier, param parameter, stats statistics, img image, pic picture,
  spec specification, pkg package, dep dependency, cert certificate, vuln vulnerability, perm permission, ref reference,
  webhook hook, email mail, license licence, color colour, analyze analyse, catalog catalogue, favorite favourite,
  k8s kubernetes, js javascript, ts typescript, md markdown, ns namespace, num number, addr address, txn transaction,
  sync synchronize, calc calculate, exec execute, crypto cryptocurrency, people person, children child, indices index`;

/** Words that are commonly interchangeable in software. */
const ALIKE = `create add make new, create generate, create register, add insert append attach, add assign,
  delete remove erase destroy drop purge, remove clear, remove revoke, update edit modify change patch, update set,
  get fetch retrieve read show view display, list enumerate browse, search find lookup query, run execute,
  start launch begin, trigger dispatch, stop cancel abort terminate kill halt, pause suspend, restart reboot,
  rerun retry, enable activate, disable deactivate, copy duplicate clone, move transfer, send post, write save store,
  download export, upload import, check verify validate test, convert transform, compare diff difference,
  subscribe watch follow, unsubscribe unwatch unfollow, block ban, restore recover undelete, reject decline deny,
  approve accept, merge combine, count number total, calculate compute, summary summarize overview, replace overwrite,
  user account, user person, member collaborator, customer client, issue ticket bug, task todo, task job,
  comment note, label tag, settings preferences configuration options, secret credential password, token key,
  permission access privilege, notification alert, error exception failure, log history, status state, status health,
  image picture photo, audio sound, chart graph plot diagram, link url, page webpage, website site, file document,
  content text, record row entry, column field, sheet spreadsheet worksheet, slide presentation, event meeting appointment,
  latest recent newest last, current now today, price cost quote, payment charge, invoice bill, buy purchase order,
  location place address, directions route, server host machine instance, version release revision, metrics statistics,
  details information metadata, comment discussion conversation, type kind category, group team, channel room, weather forecast, usage consumption`;

/** One-way synonyms: the first word of a group finds the others, but not the reverse. */
const LEADS_TO = `open create, file create, submit create, post create, write create, schedule create, start create run, run start trigger dispatch, give add grant, grant add,
  rename update edit name, close update edit state, reopen update edit state, archive update edit, mark update set,
  assign assignee, invite invitation add, reply comment, react reaction, emoji reaction, publish create, kick remove,
  uninstall delete remove, show list, see get list, view list, find list, get list, list get, fetch list, trigger run,
  leave create add, put add, ci workflow pipeline build, inbox notification message, profile user, sql query database,
  someone user, somebody user, teammate member user, big size, large size, many count, undo revert, text message,
  authenticated current self viewer whoami, current authenticated self`;

/** Phrases in queries, and the words that tools use for the same thing. */
const PHRASES: [RegExp, string][] = [
  [/\bprs?\b/gi, '$& pull request'],
  [/\bmrs?\b(?!\.)/gi, '$& merge request'],
  [
    /\b(?:who ?am ?i|(?:logged|signed)[ -]in(?: as| user)?|my (?:own )?(?:profile|account))\b/gi,
    'get my authenticated user $&',
  ],
  [/\b(?:get rid of|take down|tear down|throw away)\b/gi, 'delete'],
  [/\btake\b(?=.{1,40}\b(?:off|out of)\b)/gi, 'remove'],
  [/\b(?:set up|spin up)\b/gi, 'create $&'],
  [/\b(?:kick off)\b/gi, 'start'],
  [/\blook (?:up|for)\b/gi, 'find'],
  [/\b(?:turn|switch) on\b/gi, 'enable $&'],
  [/\b(?:turn|switch) off\b/gi, 'disable $&'],
  [/\b(log|sign) (in|out)\b/gi, '$& log$2'],
  [/\bre-(\p{L}+)/giu, 're$1 $1'],
];

/** Words that tools use to refer to the caller. */
export const SELF_TERMS = ['authenticated', 'current', 'own', 'self', 'viewer', 'whoami'].map(termOf);

const SYNONYMS = new Map<string, Map<string, number>>();
for (const group of groupsOf(ALIKE)) for (const term of group) link(term, group, NEAR);
for (const [term = '', ...others] of groupsOf(LEADS_TO)) link(term, others, NEAR);
for (const group of groupsOf(SPELLINGS)) for (const term of group) link(term, group, SAME);

/** Other terms that a query's term may mean, each with a weight below 1. */
export const synonymsOf = (term: string): ReadonlyMap<string, number> => SYNONYMS.get(term) ?? new Map();

export const spelledOut = (query: string): string =>
  PHRASES.reduce((text, [phrase, words]) => text.replace(phrase, words), query);

function groupsOf(table: string): string[][] {
  return table.split(',').map((group) => group.trim().split(/\s+/).map(termOf));
}

function link(term: string, others: readonly string[], weight: number): void {
  const synonyms = SYNONYMS.get(term) ?? new Map<string, number>();
  for (const other of others) if (other !== term) synonyms.set(other, weight);
  SYNONYMS.set(term, synonyms);
}
