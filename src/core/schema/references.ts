// Ajv compiles each referenced schema to a function and calls it once per path that leads to it. Under nested unions,
// the number of paths doubles at each level. This file rewrites Ajv's code to cache results and collect errors cheaply.
import type { ErrorObject, ValidateFunction } from 'ajv';
import { copyJson } from '../json.js';

type Place = Partial<NonNullable<Parameters<ValidateFunction>[1]>>;
type Evaluated = NonNullable<ValidateFunction['evaluated']>;
type Check = (value: unknown, place?: Place) => boolean;

interface Verdict {
  readonly isValid: boolean;
  /** Their paths start at the value. */
  readonly errors: readonly ErrorObject[];
  readonly evaluated: Evaluated | undefined;
}

/** A result that took fewer calls than this is cheaper to recompute than to cache. */
const WORTH_KEEPING = 16;
const MAX_ERRORS_PER_REFERENCE = 100;
/** Ajv escapes a key again for each value below it. */
const MAX_KEY_IN_PATH = 256;
/** Text in quotes comes from the schema, and is matched only to be passed over. */
const COSTLY_CODE = /"(?:[^"\\]|\\.)*"|vErrors\.concat\(|\.replace\(\/~\/g/g;

/** Ajv's `code.process`. The code reaches its `References` as `self.references`. */
export function rewriteCode(code: string, compiled?: { validateName?: unknown }): string {
  const name = String(compiled?.validateName);
  const cheaper = code.replace(COSTLY_CODE, (found) => {
    if (found.startsWith('"')) return found;
    return found.startsWith('.') ? `.slice(0, ${MAX_KEY_IN_PATH})${found}` : 'self.references.append(vErrors, ';
  });
  const wrapped = cheaper.replace(`return function ${name}(`, `const ${name} = self.references.remembering(function (`);
  return `${wrapped}); return ${name};`;
}

export class References {
  #verdicts: Map<Check, Map<unknown, Verdict>> | undefined;
  #calls = 0;

  remembering(check: Check): Check {
    const remembered = ((value, place) => {
      // Only the outermost call has no `place` argument.
      if (!place) return check(value);
      const { isValid, errors, evaluated } =
        this.#verdicts?.get(check)?.get(value) ?? this.#judge(check, remembered, value, place);
      this.#calls++;
      // The caller changes both, so it gets copies.
      remembered.errors = errors.map((error) => ({ ...error, instancePath: place.instancePath + error.instancePath }));
      if (evaluated) Object.assign(remembered.evaluated as Evaluated, copyJson(evaluated));
      return isValid;
    }) as Check & ValidateFunction;
    return remembered;
  }

  append(errors: ErrorObject[], more: ErrorObject[]): ErrorObject[] {
    errors.push(...more);
    return errors;
  }

  forget(): void {
    this.#verdicts = undefined;
    this.#calls = 0;
  }

  #judge(check: Check, outputs: ValidateFunction, value: unknown, place: Place): Verdict {
    const callsBefore = this.#calls;
    const isValid = check(value, { ...place, instancePath: '' });
    const { errors, evaluated } = outputs;
    const verdict = {
      isValid,
      errors: errors?.slice(0, MAX_ERRORS_PER_REFERENCE) ?? [],
      evaluated: evaluated?.dynamicProps || evaluated?.dynamicItems ? { ...evaluated } : undefined,
    };
    if (this.#calls - callsBefore >= WORTH_KEEPING) {
      this.#verdicts ??= new Map();
      this.#verdicts.set(check, (this.#verdicts.get(check) ?? new Map()).set(value, verdict));
    }
    return verdict;
  }
}
