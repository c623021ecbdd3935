import { distance } from 'fastest-levenshtein';
import type { ClassSummary } from './classfile/summary.js';

export interface Matches {
  total: number;
  classes: { className: string; tableName?: string; superclass?: string; annotations?: readonly string[] }[];
}

/** A class with its names in lower case. */
interface Entry {
  readonly summary: ClassSummary;
  readonly dotted: string;
  readonly simple: string;
  readonly table: string;
}

type ByType = Map<string, { dotted: string; names: string[] }>;

/** Scores how well a class matches. Zero means no match. */
type Matcher = (entry: Entry) => number;

const TERM = /^(@|name:|table:|extends:|implements:)?(.+)$/;
const ANONYMOUS = /\$\d/;
const MAX_SUGGESTIONS = 3;

/** Searches one state of the classpath. */
export class ClassIndex {
  /** All classes except synthetic and anonymous classes, sorted by name. */
  readonly #entries: Entry[] = [];
  /** Class names, indexed by direct supertype and by annotation. */
  readonly #children: ByType = new Map();
  readonly #annotated: ByType = new Map();

  constructor(summaries: readonly ClassSummary[]) {
    for (const summary of summaries.toSorted((a, b) => compareText(a.name, b.name))) {
      const { name, superName = '', interfaces, annotations, tableName = '', isSynthetic } = summary;
      for (const parent of [superName, ...interfaces]) addToIndex(this.#children, parent, name);
      for (const annotation of annotations) addToIndex(this.#annotated, annotation, name);
      if (isSynthetic || ANONYMOUS.test(name)) continue;
      const dotted = dottedOf(name);
      this.#entries.push({ summary, dotted, simple: simpleNameOf(dotted), table: tableName.toLowerCase() });
    }
  }

  /** Classes that match every word of the query, best first. */
  find(query: string, limit: number): Matches {
    const words = query.toLowerCase().replace(/(:|\bextends|\bimplements)\s+/g, (lead) => lead.replace(/:?\s+/, ':'));
    const matchers = (words.match(/\S+/g) ?? []).map((word) => this.#matcherOf(word));
    const hits: { summary: ClassSummary; score: number }[] = [];
    for (const entry of this.#entries) {
      const score = matchers.reduce((product, match) => product && product * match(entry), 1);
      if (score > 0) hits.push({ summary: entry.summary, score: score + Number(entry.summary.isEntity) / 2 });
    }
    hits.sort((a, b) => b.score - a.score);
    return {
      total: hits.length,
      classes: hits.slice(0, limit).map(({ summary: { name, tableName, superName, annotations } }) => ({
        className: name,
        ...(tableName && { tableName }),
        ...(superName && superName !== 'java.lang.Object' && { superclass: superName }),
        ...(annotations.length > 0 && { annotations }),
      })),
    };
  }

  /** Suggests classes for an unknown name. Classes with the same simple name come first, and then similar names. */
  nearest(typed: string): string[] {
    const wanted = simpleNameOf(dottedOf(typed));
    const tolerance = Math.max(2, Math.floor(wanted.length / 3));
    const near: { name: string; gap: number }[] = [];
    for (const { simple, summary } of this.#entries) {
      if (Math.abs(simple.length - wanted.length) > tolerance) continue;
      const { name } = summary;
      const gap = distance(wanted, simple);
      // The package only breaks ties.
      if (gap <= tolerance) near.push({ name, gap: gap + distance(typed, name) / (typed.length + name.length) });
    }
    near.sort((a, b) => a.gap - b.gap);
    return near.slice(0, MAX_SUGGESTIONS).map(({ name }) => name);
  }

  #matcherOf(word: string): Matcher {
    const [, prefix, text = ''] = TERM.exec(word) ?? [];
    const wanted = dottedOf(text);
    const ending = `.${wanted}`;
    const isType = (dotted: string): boolean => dotted === wanted || dotted.endsWith(ending);
    const byName: Matcher = ({ dotted, simple }) => {
      if (!dotted.includes(wanted)) return 0;
      return isType(dotted) ? 5 : simple.includes(wanted) ? 3 : 1;
    };
    const byTable: Matcher = ({ table }) => (table === text ? 5 : table.includes(text) ? 3 : 0);
    if (prefix === 'name:') return byName;
    if (prefix === 'table:') return byTable;

    const related = prefix === '@' ? new Set<string>() : this.#subtypesOf(isType);
    if (!prefix || prefix === '@') for (const name of namesInIndex(this.#annotated, isType)) related.add(name);
    const byRelation: Matcher = ({ summary }) => (related.has(summary.name) ? 2 : 0);
    return prefix ? byRelation : (entry) => Math.max(byName(entry), byTable(entry), byRelation(entry));
  }

  /** Finds direct and indirect subtypes. The supertype itself does not have to be on the classpath. */
  #subtypesOf(isType: (dotted: string) => boolean): Set<string> {
    const found = new Set(namesInIndex(this.#children, isType));
    for (const name of found) for (const child of this.#children.get(name)?.names ?? []) found.add(child);
    return found;
  }
}

/** Compares by UTF-16 code unit like Java's `compareTo`, so that the order does not depend on the locale. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

function addToIndex(index: ByType, type: string, name: string): void {
  if (!index.get(type)?.names.push(name)) index.set(type, { dotted: dottedOf(type), names: [name] });
}

function namesInIndex(index: ByType, isType: (dotted: string) => boolean): string[] {
  return [...index.values()].filter(({ dotted }) => isType(dotted)).flatMap(({ names }) => names);
}

function dottedOf(name: string): string {
  return name.toLowerCase().replaceAll('$', '.');
}

function simpleNameOf(dotted: string): string {
  return dotted.slice(dotted.lastIndexOf('.') + 1);
}
