import type { z } from 'zod';
import { isObject } from '../../core/json.js';
import { type ConfigDocument, ConfigError, type KeyPath, type Problem, valueAt } from './document.js';
import { mend } from './mend.js';
import { type ReferenceScope, resolveReferences, type SecretReference, withoutSecrets } from './references.js';

type Issue = z.core.$ZodIssue;
type PlacedSecret = SecretReference & { readonly at: KeyPath; readonly value: string };

/** Fixing one value can reveal more values to fix, such as the items of a list, so checking takes several passes. */
const MAX_PASSES = 4;

const IN_PLAIN_WORDS: Record<string, string> = {
  array: 'Must be a list, such as [a, b].',
  boolean: 'Must be true or false.',
  record: 'Must be a group of keys, such as { NAME: value }.',
};

export interface CheckOptions
  extends Pick<ReferenceScope, 'dependsOn' | 'files' | 'readSecret' | 'redactor' | 'allowsCaller'> {
  /** Returns the entry to drop so that loading can continue, or undefined if the problem is fatal. */
  leaveOut?(problem: Problem): KeyPath | undefined;
}

/** Returns the validated settings, or throws a `ConfigError` with the line and key of every mistake. */
export async function checkConfig<Schema extends z.ZodType>(
  document: ConfigDocument,
  schema: Schema,
  { dependsOn, files, readSecret, redactor, allowsCaller, leaveOut }: CheckOptions = {},
): Promise<z.output<Schema>> {
  const unresolved: Problem[] = [];
  const secrets: PlacedSecret[] = [];
  const settings = await resolveReferences(document.value ?? {}, {
    directory: document.directory,
    problems: unresolved,
    dependsOn,
    files,
    redactor,
    allowsCaller,
    readSecret:
      readSecret &&
      (async (reference, at) => {
        const value = await readSecret(reference, at);
        secrets.push({ ...reference, at, value });
        return value;
      }),
  });
  const leaveOutOrThrow = (problems: readonly Problem[]): void => {
    const entries = problems.map((problem) => leaveOut?.(problem));
    const fatal = problems.filter((_, index) => !entries[index]);
    if (fatal.length > 0) throw new ConfigError(document, fatal);
    for (const entry of entries as KeyPath[]) {
      Reflect.deleteProperty(valueAt(settings, entry.slice(0, -1)) as object, entry.at(-1) ?? '');
    }
  };
  leaveOutOrThrow([...unresolved, ...namelessKeys(settings, [])]);

  for (let pass = 1; ; pass++) {
    const result = schema.safeParse(settings, { error: plainMessage });
    if (result.success) return result.data;
    const issues = result.error.issues.flatMap(closestBranch);
    const mended = pass < MAX_PASSES ? issues.filter((issue) => mend(settings, issue, document.asTyped)) : [];
    if (mended.length === 0) leaveOutOrThrow(issues.flatMap(toProblems).map((problem) => blame(secrets, problem)));
  }
}

/** If an invalid value came from Vault, the message names the secret and hides its value. */
function blame(secrets: readonly PlacedSecret[], problem: Problem): Problem {
  const message = withoutSecrets(
    problem.message,
    secrets.map(({ value }) => value),
  );
  const secret = secrets.find(({ at }) => at.every((step, index) => step === problem.path[index]));
  if (!secret) return { ...problem, message };
  return { ...problem, message: `${message} (The value is from ${secret.path}#${secret.key}.)`, isInSecret: true };
}

function namelessKeys(value: unknown, path: KeyPath): Problem[] {
  return Object.entries(isObject(value) ? value : {}).flatMap(([key, child]) =>
    key.trim() ? namelessKeys(child, [...path, key]) : { path: [...path, key], message: 'A key here has no name.' },
  );
}

/** For a union, reports the issues of the branch that the user most likely meant. */
function closestBranch(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const [branch] = issue.errors.filter((issues) => !issues.some(isOtherForm)).sort((a, b) => a.length - b.length);
  if (!branch) return [issue];
  return branch.flatMap((inner) => closestBranch({ ...inner, path: [...issue.path, ...inner.path] }));
}

function isOtherForm(issue: Issue): boolean {
  if (issue.path.length > 0) return false;
  if (issue.code === 'invalid_union')
    return issue.errors.length > 0 && issue.errors.every((form) => form.some(isOtherForm));
  return issue.code === 'invalid_type' || issue.code === 'invalid_value';
}

function toProblems(issue: Issue): Problem[] {
  const path: KeyPath = issue.path;
  if (issue.code === 'invalid_key') return issue.issues.map(({ message }) => ({ path, message }));
  if (issue.code !== 'unrecognized_keys') return [{ path, message: issue.message }];
  const messages = issue.message.split('\n');
  return issue.keys.map((key, index) => ({ path: [...path, key], message: messages[index] ?? issue.message }));
}

function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== 'invalid_type') return undefined;
  const { input, expected, path = [] } = issue;
  if (input === undefined) return 'This key is required.';
  if (input === null && typeof path.at(-1) === 'number') return 'This item is empty. Put quotes around ~ or null.';
  return IN_PLAIN_WORDS[expected];
}
