import type { Principal } from '../access/principal.js';
import { isHidden, mayUse } from '../access/rule.js';
import type { Call } from '../call.js';
import type { Awaitable } from '../definitions.js';
import { ToolError } from '../errors.js';
import { didYouMean, isMisspelling, quote } from '../names.js';
import { type Catalogue, LISTS } from './catalogue.js';
import type { Offer } from './entry.js';
import type { Inventory } from './inventory.js';
import { looksLikeNameOf } from './startup.js';
import type { Tool } from './tool.js';

/** The tools that a request sees: all sources merged, or one `source` under its upstream names. It follows reloads. */
export class View {
  constructor(
    private readonly inventory: Inventory,
    readonly source?: string,
  ) {}

  get isMerged(): boolean {
    return this.source === undefined;
  }

  get catalogue(): Catalogue {
    const { catalogue } = this.inventory;
    return this.source === undefined ? catalogue : catalogue.alone(this.source);
  }

  /** Waits a little for sources that are still starting: the one that `name` may belong to, or else all. */
  started(name?: string): Promise<unknown> | undefined {
    const { startup } = this.inventory;
    return name === undefined ? startup.forList(this.source) : startup.forName(name, this.source);
  }

  /** Like `started`, but also loads per-caller entries. With `call`, it may ask the caller to connect an account. */
  readyFor(principal: Principal, name?: string, call?: Call): Promise<unknown> | undefined {
    const started = this.started(name);
    const offers = this.inventory.sources.filter(
      ([source, { perCaller }]) => perCaller && (this.source ?? source) === source,
    );
    if (offers.length === 0) return started;
    const load = ([source, { perCaller }]: [string, Offer]): unknown =>
      perCaller?.load(principal, name !== undefined && this.#mayAskFor(source, name, principal) ? call : undefined);
    return Promise.resolve(started).then(() => Promise.all(offers.map(load)));
  }

  /** Decides by the name only, so that the response reveals nothing about other callers' tools. */
  #mayAskFor(source: string, name: string, principal: Principal): boolean {
    if (this.isMerged ? !looksLikeNameOf(source, name) : source !== this.source) return false;
    const names = [this.isMerged ? name : `${source}__${name}`];
    return mayUse(principal, { grant: this.inventory.catalogue.policy?.grantFor({ source, names, isReadOnly: true }) });
  }

  /** The configured sources that a caller may know of. */
  offersTo(principal: Principal): [string, Offer][] {
    const { catalogue, sources } = this.inventory;
    const mayKnow = (source: string): boolean =>
      mayUse(principal, { grant: catalogue.policy?.grantFor({ source, names: [`${source}__`] }) }) ||
      LISTS.some((list) => [...catalogue.alone(source)[list].values()].some((item) => mayUse(principal, item)));
    return sources.filter(([source]) => (this.isMerged || source === this.source) && mayKnow(source));
  }

  /** Returns `undefined` for a forbidden tool, just as for an unknown tool. */
  visibleTool(name: string, principal: Principal): Tool | undefined {
    const tool = this.catalogue.findTool(name);
    return tool && !isHidden(principal, tool) ? tool : undefined;
  }

  /** Like `visibleTool`, but waits for a source that is still starting. */
  findTool(name: string, principal: Principal, call?: Call): Awaitable<Tool | undefined> {
    return (
      this.visibleTool(name, principal) ??
      this.readyFor(principal, String(name), call)?.then(() => this.visibleTool(name, principal))
    );
  }

  /** Suggests only what the caller may use. */
  toolNotFound(name: string, principal: Principal, gatewayUrl?: string): ToolError {
    for (const [source, { perCaller }] of this.inventory.sources) {
      const problem =
        perCaller && this.#mayAskFor(source, name, principal) && perCaller.problemOf(principal, gatewayUrl);
      if (problem) return problem;
    }
    // A source that is down may have no tools yet, so a name with its prefix gets the reason for the outage.
    for (const [source, { problem }] of this.offersTo(principal)) {
      if (!problem || (this.isMerged && !looksLikeNameOf(source, name))) continue;
      const message = `The source "${source}" is unavailable: ${problem}`;
      return new ToolError('UNAVAILABLE', this.inventory.redactor.text(message));
    }
    const names = [...this.catalogue.tools].filter(([, tool]) => mayUse(principal, tool)).map(([name]) => name);
    const hint = didYouMean(name, names, isMisspelling) ?? 'List the tools to see their names.';
    return new ToolError('TOOL_NOT_FOUND', `No tool is named ${quote(name)}. ${hint}`);
  }
}
