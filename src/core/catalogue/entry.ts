import { z } from 'zod';
import type { Principal } from '../access/principal.js';
import type { Call } from '../call.js';
import type { Discovery } from '../context.js';
import type { Definition } from '../definitions.js';
import type { ToolError } from '../errors.js';
import type { Hooks } from '../hooks.js';
import type { JsonObject } from '../json.js';
import type { Tool } from './tool.js';

/**
 * The source of the gateway's built-in tools. Every role may call them, so each must check its caller's access itself.
 */
export const OWN_SOURCE = 'toolyard';

/** A definition, with the extra facts that its source provides about it. */
export interface Entry<D extends Definition = Definition> {
  readonly definition: D;
  /** Set if the entry belongs to a different source than the one that offers it, such as a connector in a module. */
  readonly source?: string;
  /** The upstream name, which is used on the source's own endpoint. */
  readonly localName?: string;
  /** If set, the entry is renamed when its name or URI is taken. Otherwise a clash is an error. */
  readonly yields?: boolean;
  /** Set for a definition that `execute` runs without registering it. Its name may belong to another tool. */
  readonly isUnregistered?: boolean;
  /** The upstream service validates the input, so the gateway doesn't. */
  readonly checksInput?: boolean;
  /** Set if the upstream lists the entry to only some callers. It exists only for those, identified by `ownerOf`. */
  readonly viewers?: ReadonlySet<string>;
  /** The entry as the upstream server listed it. MCP clients get these fields unchanged. */
  readonly listing?: JsonObject;
  /**
   * How a resource's URI is matched. By default, braces make it a template. A fallback matches any URI and is not
   * listed.
   */
  readonly match?: 'exact' | 'template' | 'fallback';
  /** Limits a built-in tool to one discovery mode. By default both modes list it. */
  readonly listedIn?: Discovery;
  /** The name of another built-in tool. This tool is listed whenever that tool is. */
  readonly listedWith?: string;
  /** What it does, in a few words. Left out, search takes its title and its description's first sentence. */
  readonly summary?: string;
  /** The HTTP request that it stands for, with the method in upper case and parameters in braces. */
  readonly route?: { readonly method: string; readonly path: string };
  /** Search ranks a deprecated tool below an equally good match. */
  readonly deprecated?: boolean;
  /** Extra search terms, such as table names, with the most important first. They are never shown. */
  readonly terms?: readonly string[];
  /** The declared JSON Schema of the result. It is used only to generate types, and is not listed or enforced. */
  resultSchema?(): JsonObject | undefined;
  /** Returns another call to make instead, as the same caller. If it returns `undefined`, the handler runs. */
  redirect?(input: unknown, find: (name: string) => Tool | undefined): Redirect | undefined;
}

interface Redirect {
  readonly name: string;
  readonly input: unknown;
  /** Becomes the call's `filter`. */
  readonly filter?: string;
}

/** What one source or feature adds to the catalogue, and its health. */
export interface Offer {
  /** Replace the array, rather than edit it, and then call the host's `changed`. */
  readonly entries?: readonly (Entry | Definition)[];
  readonly hooks?: readonly Hooks[];
  /** What a model should know about it. */
  readonly instructions?: string;
  /** Set if a third party writes the definitions, so that they can change without review. Features may hide them. */
  readonly isImported?: boolean;
  /** Set during the first connection. It settles once the source has its `entries` or a `problem`. */
  readonly starting?: Promise<void>;
  /** Settles once the entries' `terms` have loaded or failed to load. Only `toolyard search` waits for it. */
  readonly termsReady?: Promise<void>;
  /** Why it can't serve now, and what to do about it. */
  readonly problem?: string;
  /** The items of the source's `exclude` setting that match nothing. Each makes `doctor` fail. */
  readonly unmatchedExcludes?: readonly string[];
  /** Tests the source without writing or spending money. Rejects with the problem and how to fix it. */
  check?(): Promise<void>;
  /** Set if the upstream lists different entries to each caller. */
  readonly perCaller?: PerCallerOffer;
  /** Set if the offer groups several sources. Their health is then reported instead of its own. */
  readonly sources?: ReadonlyMap<string, Offer>;
}

export interface PerCallerOffer {
  /** Brings the entries up to date for this caller. With `call`, it may first ask them to connect. Never rejects. */
  load(principal: Principal, call?: Call): Promise<unknown>;
  /**
   * Why the last `load` failed for this caller, if it did. `gatewayUrl` is the URL at which the caller reaches the
   * gateway.
   */
  problemOf(principal: Principal, gatewayUrl?: string): ToolError | undefined;
}

/** An entry whose results have a known type, which isn't checked on each call. */
export function withResult(definition: Definition, result: z.ZodType): Entry {
  return { definition, resultSchema: () => z.toJSONSchema(result) };
}

export function toEntry(offered: Entry | Definition): Entry {
  return 'name' in offered || !('definition' in offered) ? { definition: offered as Definition } : offered;
}
