import { z } from 'zod';
import type { Principal } from '../access/principal.js';
import type { Call } from '../call.js';
import type { Discovery } from '../context.js';
import type { Definition } from '../definitions.js';
import type { ToolError } from '../errors.js';
import type { Hooks } from '../hooks.js';
import type { JsonObject } from '../json.js';
import type { Tool } from './tool.js';

/** The source of the gateway's own tools. They need no grant, so each must reach only what its caller may use. */
export const OWN_SOURCE = 'toolyard';

/** A definition, with what its source needs to say about it. */
export interface Entry<D extends Definition = Definition> {
  readonly definition: D;
  /** Set where it belongs to another source than the one that offers it, as a module's connector does. */
  readonly source?: string;
  /** The name that its service knows it by. It is served under that name where its source is served alone. */
  readonly localName?: string;
  /** If its name or address is taken, it gets another. Otherwise a clash is an error. */
  readonly yields?: boolean;
  /** Set for a definition that `execute` runs without registering it. Its name may belong to another tool. */
  readonly isUnregistered?: boolean;
  /** Its service checks the input, so the gateway refuses none. */
  readonly checksInput?: boolean;
  /** Set where its service lists it to only some callers. It then exists for these alone, named by `ownerOf`. */
  readonly viewers?: ReadonlySet<string>;
  /** The fields that its service lists it with, which MCP clients get unchanged. */
  readonly listing?: JsonObject;
  /** How a resource's address is matched, where its braces don't tell. A fallback takes any address, and is not listed. */
  readonly match?: 'exact' | 'template' | 'fallback';
  /** For one of the gateway's own tools: the one mode that lists it. By default both do. */
  readonly listedIn?: Discovery;
  /** Another of the gateway's own tools. Wherever that is listed, this one is too. */
  readonly listedWith?: string;
  /** What it does, in a few words. Left out, search takes its title and its description's first sentence. */
  readonly summary?: string;
  /** The HTTP request that it stands for, with the method in upper case and parameters in braces. */
  readonly route?: { readonly method: string; readonly path: string };
  /** Search puts it after a tool that fits as well. */
  readonly deprecated?: boolean;
  /** The names of what it reaches, such as tables, weightiest first. They find it in a search, and are never shown. */
  readonly terms?: readonly string[];
  /** A JSON Schema of what its service says that it gives. It is used for types, and is neither listed nor enforced. */
  resultSchema?(): JsonObject | undefined;
  /** Names the call to make in this tool's place, as the same caller. If it gives nothing, the handler runs. */
  redirect?(input: unknown, find: (name: string) => Tool | undefined): Redirect | undefined;
}

interface Redirect {
  readonly name: string;
  readonly input: unknown;
  /** Becomes the call's `filter`. */
  readonly filter?: string;
}

/** What one source or feature puts in the catalogue, and how it is doing. */
export interface Offer {
  /** Replace the array, rather than edit it, and then call the host's `changed`. */
  readonly entries?: readonly (Entry | Definition)[];
  readonly hooks?: readonly Hooks[];
  /** What a model should know about it. */
  readonly instructions?: string;
  /** Set where another party writes its definitions, so that they can change unseen. Features may hold them back. */
  readonly isImported?: boolean;
  /** Set while it first connects. Settles once it has given its first entries, or its `problem`. */
  readonly starting?: Promise<void>;
  /** Settles once its entries have their `terms`, or can't get them. Only a command that searches once waits for it. */
  readonly termsReady?: Promise<void>;
  /** Why it can't serve now, and what to do about it. */
  readonly problem?: string;
  /** The items of its `exclude` that match nothing it has. Each fails `doctor`. */
  readonly unmatchedExcludes?: readonly string[];
  /** Tries what its tools need, with no call that writes or costs money. Rejects with the problem and its cure. */
  check?(): Promise<void>;
  /** Set where its service lists other things to each caller. */
  readonly perCaller?: PerCallerOffer;
  /** Set where it stands for several sources, whose health is then shown in its place. */
  readonly sources?: ReadonlyMap<string, Offer>;
}

export interface PerCallerOffer {
  /** Brings the entries up to date for this caller. With `call`, it may first ask them to connect. Never rejects. */
  load(principal: Principal, call?: Call): Promise<unknown>;
  /** Why the last `load` gave this caller nothing, if it did not. `gatewayUrl` is where they reach the gateway. */
  problemOf(principal: Principal, gatewayUrl?: string): ToolError | undefined;
}

/** An entry whose results have a known type, which isn't checked on each call. */
export function withResult(definition: Definition, result: z.ZodType): Entry {
  return { definition, resultSchema: () => z.toJSONSchema(result) };
}

export function toEntry(offered: Entry | Definition): Entry {
  return 'name' in offered || !('definition' in offered) ? { definition: offered as Definition } : offered;
}
