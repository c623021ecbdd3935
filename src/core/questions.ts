import type { Question } from './context.js';
import { ToolError } from './errors.js';
import type { Capabilities } from './mcp-types.js';

/** The capability that the caller would need for this question and has not declared. */
export function missingCapability({ kind, params }: Question, declared: Capabilities): Capabilities | undefined {
  if (!declared[kind]) return { [kind]: params.mode === 'url' ? { url: {} } : {} };
  if (kind === 'sampling' && params.tools && !declared.sampling?.tools) return { sampling: { tools: {} } };
  if (kind !== 'elicitation') return undefined;

  // A client that declares neither mode supports forms.
  const { form, url } = declared.elicitation ?? {};
  if (params.mode === 'url') return url ? undefined : { elicitation: { url: {} } };
  return url && !form ? { elicitation: { form: {} } } : undefined;
}

export function cannotAsk(kind: Question['kind'], requiredCapabilities?: Capabilities): ToolError {
  return new ToolError('CANNOT_ASK', `This call needs an MCP client that supports ${kind}.`, {
    details: requiredCapabilities && { requiredCapabilities },
  });
}

/** A question asked again needs a new key, or it would be given the old answer. */
export function claimKey(taken: Set<string>, wanted: string): string {
  let key = wanted;
  for (let number = 2; taken.has(key); number++) key = `${wanted}-${number}`;
  taken.add(key);
  return key;
}
