// Explains why a module failed to load.
import { dirname, relative, resolve } from 'node:path';
import { messageOf } from '../../core/errors.js';

const MISSING_IMPORT = /^Cannot find module '(.*)'\nRequire stack:\n- (.*)/;
const SYNTAX_ERROR = /^ParseError: (.*)\n (.*):(\d+):\d+$/;

/** Returns the location and cause in one line. A stack frame is used only if it is in one of `usersFiles`. */
export function describeFailure(cause: unknown, file: string, usersFiles: Iterable<string>): string {
  const at = (place: string, line: string | number, text: string): string =>
    `${place === file ? 'line ' : `${relative('.', place)}:`}${line}: ${text}`;
  const message = messageOf(cause);
  const [, mistake, place, line] = SYNTAX_ERROR.exec(message) ?? [];
  if (mistake && place && line) return at(place, line, mistake.trim());

  const text = describeMissingImport(message) ?? message.replace(/\s+/g, ' ');
  // A thrown error's message doesn't say where, but its stack does.
  const frames = cause instanceof Error ? (cause.stack?.split('\n') ?? []) : [];
  const places = [...usersFiles];
  for (const frame of frames.filter((frame) => frame.startsWith('    at '))) {
    const place = places.find((candidate) => frame.includes(`${candidate}:`));
    if (place) return at(place, Number.parseInt(frame.split(`${place}:`)[1] ?? '', 10), text);
  }
  return text;
}

function describeMissingImport(message: string): string | undefined {
  const [, specifier] = MISSING_IMPORT.exec(message) ?? [];
  if (!specifier) return undefined;
  const [name] = /^(@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/.exec(specifier) ?? [];
  return `Can't find ${specifier}. ${name ? `Is the package ${name} installed?` : 'Check the path.'}`;
}

/** The folder that a missing relative import points to, so that `--watch` can wait for the file. */
export function folderOfMissingImport(cause: unknown): string | undefined {
  const [, specifier, importer] = MISSING_IMPORT.exec(messageOf(cause)) ?? [];
  return specifier?.startsWith('.') && importer ? dirname(resolve(dirname(importer), specifier)) : undefined;
}
