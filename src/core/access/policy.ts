import { unescape as percentDecode } from 'node:querystring';
import { isDeepStrictEqual } from 'node:util';
import { compileOverrides, type OverrideRule } from '../catalogue/overrides.js';
import { wildcardMatcher } from '../names.js';
import type { ArgumentRule, ArgumentRules } from './argument-rules.js';
import type { Principal } from './principal.js';

export const ADMIN = 'admin';

export interface Role {
  readonly allow?: readonly string[];
  readonly deny?: readonly string[];
  readonly sources?: readonly string[];
  readonly denySources?: readonly string[];
  readonly readOnly?: boolean;
  readonly rateLimit?: number;
  readonly concurrency?: number;
  /** Guards, by a tool's name or a pattern. */
  readonly arguments?: Readonly<Record<string, ArgumentRules>>;
}

/** One entry of a role's `arguments`. */
export interface RoleGuard extends OverrideRule {
  readonly role: string;
}

/** A tool, resource or prompt, as the roles see it. */
export interface Subject {
  readonly source: string;
  /** A pattern may match any one of these. */
  readonly names: readonly string[];
  /** The ways that a server might interpret a URI. An allow pattern must match all of them, and a deny pattern any. */
  readonly addresses?: readonly string[];
  /** Set only for tools. */
  readonly isReadOnly?: boolean;
}

/** The roles that allow something, and those that deny it. */
export interface Grant {
  readonly allowed: ReadonlySet<string>;
  readonly denied: ReadonlySet<string>;
}

interface CompiledRole extends Role {
  allows(name: string): boolean;
  denies(name: string): boolean;
}

/** The roles. They are matched when a catalogue is built, so that a call only looks in two sets. */
export class Policy {
  readonly #roles = new Map<string, CompiledRole>();
  /** The grant for items that any role may use. */
  readonly anyRole: Grant;
  /** In the order that they apply. */
  readonly guards: readonly RoleGuard[];

  constructor(
    roles: Readonly<Record<string, Role>>,
    private readonly isSecret: (value: unknown) => boolean = () => false,
  ) {
    this.guards = Object.entries(roles).flatMap(([role, { arguments: guards = {} }]) => {
      const rules = Object.entries(guards).map(([pattern, rules]) => [pattern, { arguments: rules }]);
      return compileOverrides(Object.fromEntries(rules)).map((rule) => ({ ...rule, role }));
    });
    for (const [name, role] of Object.entries({ ...roles, [ADMIN]: { allow: ['*'] } as Role })) {
      this.#roles.set(name, {
        ...role,
        allows: wildcardMatcher(role.allow ?? []),
        denies: wildcardMatcher(role.deny ?? []),
      });
    }
    this.anyRole = { allowed: new Set(this.#roles.keys()), denied: new Set() };
  }

  grantFor({ source, names, addresses = [], isReadOnly }: Subject): Grant {
    const [allowed, denied] = [new Set<string>(), new Set<string>()];
    for (const [name, role] of this.#roles) {
      const isNamed =
        role.sources?.includes(source) ||
        names.some(role.allows) ||
        (addresses.length > 0 && addresses.every(role.allows));
      // `readOnly` on its own stands for every tool that only reads.
      const isImplied = role.readOnly && isReadOnly && !role.allow && !role.sources;
      if (isImplied || (isNamed && !(role.readOnly && isReadOnly === false))) allowed.add(name);
      if (role.denySources?.includes(source) || [...names, ...addresses].some(role.denies)) denied.add(name);
    }
    return { allowed, denied };
  }

  /** For a source that has listed nothing yet: the roles that name it, or have a pattern that could fit its tools. */
  grantForUnlisted(source: string): Grant {
    const { allowed, denied } = this.grantFor({ source, names: [`${source}__`], isReadOnly: true });
    const naming = [...this.#roles].filter(([, { allow }]) =>
      allow?.some((pattern) => pattern.startsWith(`${source}__`) || pattern.startsWith('*')),
    );
    return { allowed: new Set([...allowed, ...naming.map(([name]) => name)]), denied };
  }

  guardsFor({ names }: Subject): RoleGuard[] {
    return this.guards.filter(({ matches }) => names.some(matches));
  }

  /**
   * If the caller's roles fix an argument to different values, the caller must choose the value, unless that would
   * reveal a secret.
   */
  asChoices(ofRoles: readonly ArgumentRules[]): ArgumentRules[] {
    const open = (key: string, rule: ArgumentRule): ArgumentRule =>
      'value' in rule && !this.isSecret(rule.value) && ofRoles.some((other) => !isDeepStrictEqual(other[key], rule))
        ? { oneOf: [rule.value] }
        : rule;
    return ofRoles.map((rules) =>
      Object.fromEntries(Object.entries(rules).map(([key, rule]) => [key, open(key, rule)])),
    );
  }

  /**
   * The highest limit among the caller's roles. A role with no limit means unlimited, unless that role allows nothing.
   */
  limitOf({ roles }: Principal, limit: 'rateLimit' | 'concurrency'): number | undefined {
    let most = 0;
    for (const name of roles) {
      const role = this.#roles.get(name);
      const allowsAny = role?.allow?.length || role?.sources?.length || role?.readOnly;
      most = Math.max(most, role?.[limit] ?? (allowsAny ? Infinity : 0));
    }
    return most > 0 && most < Infinity ? most : undefined;
  }
}

/** An address as written, and as it reads once escapes and `..` are resolved. */
export function readingsOf(uri: string): string[] {
  const decode = (text: string): string => percentDecode(text).replaceAll('\\', '/');
  const decoded = decode(decode(uri));
  return [...new Set([uri, decode(URL.parse(decoded)?.href ?? decoded).replace(/(?<=[^:/])\/{2,}/g, '/')])];
}
