import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { isObject, type JsonObject } from '../../../core/json.js';
import type { KeyPath } from '../../../platform/config/document.js';

export interface ClientFile {
  readonly name: string;
  readonly directory: string;
  readonly content: JsonObject;
  dependsOn(path: string): void;
  /** Tells the user of something that is allowed, but may not be what they meant. */
  warn(message: string): void;
}

/** How one client reads its file. */
export interface ClientFormat {
  /** The paths where servers are listed. If two servers have the same name, the later path wins. */
  readonly homes: readonly KeyPath[];
  /** Where programs start. */
  readonly workspace: string;
  /** The part of the file that may contain Toolyard's own keys. The default is the whole file. */
  readonly shared?: JsonObject;
  /** Whether a setting outside the server's entry disables that server. */
  blocks?(name: string): boolean;
  /** Converts an entry to the keys that most clients use. Throws if the entry can't be used. */
  entry?(name: string, written: JsonObject): JsonObject;
}

/** For a file in a project's hidden folder, returns the project. For a personal file, returns the current folder. */
export function workspaceOf(directory: string, hiddenFolder: RegExp): string {
  const isProjects = hiddenFolder.test(directory) && resolve(homedir()) !== dirname(directory);
  return isProjects ? dirname(directory) : process.cwd();
}

/** Throws for a malformed list, because ignoring it would drop a restriction. */
export function namesIn(list: unknown, key: string): string[] {
  const names = [list ?? []].flat();
  if (!names.every((name) => typeof name === 'string')) throw new Error(`\`${key}\` must be a list of names.`);
  return names;
}

export function entriesOf(group: unknown): [string, unknown][] {
  return isObject(group) ? Object.entries(group) : [];
}
