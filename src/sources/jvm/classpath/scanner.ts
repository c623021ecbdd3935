import { type Classpath, type Element, linkedElements, listElements } from './elements.js';
import { Findings, type FoundClass, Skipped } from './findings.js';

export interface Scan {
  /** By binary name. The first on the classpath wins. */
  readonly classes: ReadonlyMap<string, FoundClass>;
  readonly skipped: Skipped;
}

/** Follows a classpath on disk, and reads only the elements that have changed. */
export class Scanner {
  #findings = new Map<string, Findings>();
  #latest: { version: string; scan: Scan } | undefined;

  constructor(private readonly classpath: Classpath) {}

  /** The same object for as long as nothing changes. */
  async current(): Promise<Scan> {
    const findings = new Map<string, Findings>();
    const visit = async (elements: Element[]): Promise<void> => {
      for (const element of elements) {
        if (findings.has(element.version)) continue;
        const found = this.#findings.get(element.version) ?? (await scanOrSkip(element));
        findings.set(element.version, found);
        await visit(linkedElements(found.linked, this.classpath));
      }
    };
    await visit(listElements(this.classpath));
    this.#findings = findings;
    const version = [...findings.keys()].join('\n');
    if (this.#latest?.version !== version) this.#latest = { version, scan: merge(findings.values()) };
    return this.#latest.scan;
  }
}

async function scanOrSkip(element: Element): Promise<Findings> {
  try {
    return await element.scan();
  } catch (thrown) {
    const findings = new Findings();
    findings.skipped.add(element.label, thrown);
    return findings;
  }
}

function merge(all: Iterable<Findings>): Scan {
  const classes = new Map<string, FoundClass>();
  const skipped = new Skipped();
  for (const findings of all) {
    for (const found of findings.classes) if (!classes.has(found.summary.name)) classes.set(found.summary.name, found);
    skipped.include(findings.skipped);
  }
  return { classes, skipped };
}
