// Finds access rules and overrides that have no effect, because the tool, source or argument they name doesn't exist.
import { promptSubject, resourceSubject, toolSubject } from '../core/access/subjects.js';
import { type Catalogue, LISTS } from '../core/catalogue/catalogue.js';
import { OWN_SOURCE, toEntry } from '../core/catalogue/entry.js';
import { CODE } from '../core/catalogue/inventory.js';
import { compileOverrides, isPattern, type ToolOverride } from '../core/catalogue/overrides.js';
import { type StrayGuard, strayGuards } from '../core/catalogue/stray-guards.js';
import type { JsonObject } from '../core/json.js';
import { didYouMean, quote, wildcardMatcher } from '../core/names.js';
import { ConfigError, type Problem } from '../platform/config/document.js';
import type { Configuration } from './configuration.js';
import { isSource, type OpenPart } from './parts.js';
import type { Settings } from './settings.js';

/** The keys of an override that never limit access. Any other key may, including a plug-in's. */
const UNRESTRICTIVE_KEYS = ['name', 'description', 'pinned', 'timeout', 'cache', 'validate'];
/** A template or a server's fallback may answer to an address that no list shows. */
const ADDRESS = /[:/]/;

export interface Situation {
  readonly configuration: Configuration;
  readonly parts: readonly OpenPart[];
  readonly catalogue: Catalogue;
}

/** Throws for names that no later tool could match. `takesCode` means that a program may still register tools. */
export function refuseUnknownNames(situation: Situation, takesCode: boolean): void {
  const { configuration, parts, catalogue } = situation;
  const mayGrow = takesCode || parts.some(({ part }) => part.starting || part.problem);
  const strays = catalogue
    .derive(strayGuards)
    .filter(({ role, pattern }) => role !== undefined || Object.hasOwn(configuration.settings.overrides, pattern))
    .filter(({ pattern, suggestion }) => !isPattern(pattern) || suggestion || !mayGrow);
  const problems = [...unknownSources(situation), ...strays.map(strayProblem)];
  if (problems.length > 0) throw new ConfigError(configuration.document, problems);
}

/** Describes each restriction that matches nothing, with its place in the file. Call once the sources have started. */
export function idleRestrictions(situation: Situation): string[] {
  const { configuration, catalogue } = situation;
  const strays = catalogue.derive(strayGuards).map((stray) => {
    const { path, message } = strayProblem(stray);
    return { path, message: stray.refused.length > 0 ? `${message} Calls are refused until that is fixed.` : message };
  });
  const overrides = unmatchedOverrides(configuration.settings, catalogue).filter(({ restricts }) => restricts);
  return [
    ...strays,
    ...overrides,
    ...unmatchedRoleGuards(catalogue),
    ...unmatchedInRoles('deny', situation),
    ...unmatchedExcludes(situation),
  ].map((problem) => lineFor(problem, situation));
}

/** Describes the other settings that match nothing. These are harmless, since they leave no tool exposed. */
export function idleSettings(situation: Situation): string[] {
  const overrides = unmatchedOverrides(situation.configuration.settings, situation.catalogue);
  return [...overrides.filter(({ restricts }) => !restricts), ...unmatchedInRoles('allow', situation)].map((problem) =>
    lineFor(problem, situation),
  );
}

function lineFor(problem: Problem, { configuration }: Situation): string {
  return new ConfigError(configuration.document, [problem]).message;
}

function namedInRoles({ auth }: Settings, key: 'allow' | 'deny' | 'sources' | 'denySources') {
  return Object.entries(typeof auth === 'object' ? auth.roles : {}).flatMap(([role, settings]) =>
    (settings[key] ?? []).map((name, index) => ({ name, path: ['auth', 'roles', role, key, index] })),
  );
}

function unknownSources(situation: Situation): Problem[] {
  const { settings } = situation.configuration;
  const known = sourceNames(situation);
  return [...namedInRoles(settings, 'sources'), ...namedInRoles(settings, 'denySources')]
    .filter(({ name }) => !known.has(name))
    .map(({ name, path }) => {
      const advice = didYouMean(name, known) ?? `The sources are: ${[...known].sort().join(', ')}.`;
      return { path, message: `No source is named ${quote(name)}. ${advice}` };
    });
}

/** Includes sources that are down or disabled. */
function sourceNames({ configuration, parts, catalogue }: Situation): Set<string> {
  const { plugins, settings, disabled, serverNames } = configuration;
  const configured = plugins
    .filter(({ kind }) => kind === 'source')
    .flatMap(({ key, name, hasNamedEntries }) =>
      hasNamedEntries ? Object.keys((settings as JsonObject)[key] ?? {}) : (name ?? key),
    );
  const offered = parts
    .filter(isSource)
    .flatMap(({ part }) => [
      ...(part.sources?.keys() ?? []),
      ...(part.entries ?? []).flatMap((it) => toEntry(it).source ?? []),
    ]);
  const items = [...LISTS.flatMap((list) => [...catalogue[list].values()]), ...catalogue.switchedOff];
  const served = items.map(({ source }) => source).filter((source) => source !== OWN_SOURCE);
  return new Set([CODE, ...configured, ...disabled.keys(), ...serverNames, ...offered, ...served]);
}

function strayProblem({ role, pattern, argument, suggestion, known }: StrayGuard): Problem {
  const subject = isPattern(pattern) ? 'None of these tools has an' : 'This tool has no';
  const advice = suggestion ?? (known.length > 0 ? `The arguments are: ${known.slice(0, 20).join(', ')}.` : '');
  const message = `${subject} argument named ${quote(argument)}. ${advice}`.trim();
  const place =
    role === undefined ? ['overrides', pattern, 'arguments'] : ['auth', 'roles', role, 'arguments', pattern];
  return { path: [...place, argument], message };
}

function unmatchedRoleGuards({ policy, tools }: Catalogue): Problem[] {
  const all = [...tools.values()];
  return (policy?.guards ?? [])
    .filter(
      (guard) => !all.some(({ roleGuards, grant }) => roleGuards.includes(guard) && grant?.allowed.has(guard.role)),
    )
    .map(({ role, pattern }) => ({
      path: ['auth', 'roles', role, 'arguments', pattern],
      message: `${quote(pattern)} matches no tool that this role allows. ${
        didYouMean(
          pattern,
          [...tools.keys()].filter((name) => name !== pattern),
        ) ?? ''
      }`.trim(),
    }));
}

function unmatchedOverrides({ overrides }: Settings, catalogue: Catalogue): (Problem & { restricts: boolean })[] {
  const names = [...catalogue.tools.values(), ...catalogue.switchedOff].map(({ original }) => original.name);
  return compileOverrides(overrides)
    .filter((rule) => !names.some(rule.matches))
    .map(({ pattern, settings }) => ({
      path: ['overrides', pattern],
      message: matchesNothing(pattern, names),
      restricts: isRestriction(settings),
    }));
}

function isRestriction(override: ToolOverride): boolean {
  return override.validate === true || Object.keys(override).some((key) => !UNRESTRICTIVE_KEYS.includes(key));
}

function unmatchedInRoles(key: 'allow' | 'deny', { configuration, catalogue }: Situation): Problem[] {
  const patterns = namedInRoles(configuration.settings, key).filter(({ name }) => name !== '*' && !ADDRESS.test(name));
  if (patterns.length === 0) return [];
  const names = catalogue.derive(namesForRoles);
  return patterns
    .filter(({ name }) => !names.some(wildcardMatcher([name])))
    .map(({ name, path }) => ({ path, message: matchesNothing(name, names) }));
}

function namesForRoles({ tools, switchedOff, prompts, resources }: Catalogue): string[] {
  const subjects = [
    ...[...tools.values()].map(({ source, entry, definition }) => toolSubject(source, entry, definition)),
    ...switchedOff.map(({ source, entry, original }) => toolSubject(source, entry, original)),
    ...[...prompts.values()].map(({ source, entry }) => promptSubject(source, entry)),
    ...[...resources.values()].map(({ source, entry, original }) => resourceSubject(source, entry, original.uri)),
  ];
  return subjects.flatMap(({ source, names, addresses = [] }) =>
    source === OWN_SOURCE ? [] : [...names, ...addresses],
  );
}

function unmatchedExcludes({ configuration, parts, catalogue }: Situation): Problem[] {
  // A client's file may have one exclude list for all its servers, so a name need not match in each.
  const own = parts.filter(({ plugin }) => !(configuration.isClientFile && plugin?.key === 'mcpServers'));
  return own.flatMap(({ name, plugin, part }) =>
    (part.unmatchedExcludes ?? []).map((pattern) => ({
      path: [plugin?.key ?? '', name, 'exclude'],
      message: matchesNothing(pattern, catalogue.alone(name).tools.keys()),
    })),
  );
}

function matchesNothing(pattern: string, names: Iterable<string>): string {
  return `${quote(pattern)} matches no tool. ${didYouMean(pattern, names) ?? ''}`.trim();
}
