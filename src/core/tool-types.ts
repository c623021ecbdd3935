// The compile-time types of a call. Without `toolyard.d.ts`, a call by name takes any name and any input.
import type { Untyped } from './definitions.js';

/** Maps each tool's name to `{ input, data }`. The file that `toolyard types` writes fills it in. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be augmented.
export interface ToolTypes {}

type KnownName = keyof ToolTypes;

/** This check doesn't depend on the call, so with no declarations even a generic name gets `Otherwise`. */
type IfDeclared<Then, Otherwise> = [KnownName] extends [never] ? Otherwise : Then;

/** True for `string` and for a template such as `github__${string}`, whose value is known only at run time. */
type IsDynamic<Name extends string> = Record<never, never> extends Record<Name, true> ? true : false;

type Declared<Name, Part extends string, Otherwise> = [Name] extends [KnownName]
  ? ToolTypes[Name] extends Record<Part, infer Type>
    ? Type
    : Otherwise
  : Otherwise;

/** The input may be left out if it has no required field. */
export type InputAndRest<Input, Rest extends unknown[]> =
  Record<never, never> extends Input ? [input?: Input, ...Rest] : [input: Input, ...Rest];

/** Accepts a declared name or a dynamic one, and rejects any other literal. */
export type ToolName<Name extends string> = IfDeclared<
  IsDynamic<Name> extends true ? Name : [Name] extends [KnownName] ? Name : KnownName,
  string
>;

/** The arguments that follow the name in a call. */
export type CallArguments<Name extends string, Rest extends unknown[] = []> = IfDeclared<
  InputAndRest<IsDynamic<Name> extends true ? unknown : Declared<Name, 'input', unknown>, Rest>,
  [input?: unknown, ...Rest]
>;

export type ToolData<Name extends string, Otherwise = Untyped> = IfDeclared<
  IsDynamic<Name> extends true ? Otherwise : Declared<Name, 'data', Otherwise>,
  Otherwise
>;

/** What a definition's caller sends. If only the handler's type is known, any field may have a default. */
export type CallerInput<In, Sent> = unknown extends Sent ? (unknown extends In ? unknown : Partial<In>) : Sent;
