// Generic signatures (JVMS 4.7.9.1). A descriptor is a signature with no generics, so one parser reads both.

export interface ClassType {
  kind: 'class';
  /** A binary name, or a primitive's keyword. */
  name: string;
  arguments: TypeSignature[];
  /** `Outer<A>` in `Outer<A>.Inner`. */
  owner?: ClassType;
}

export type TypeSignature =
  | ClassType
  | { kind: 'variable'; name: string }
  | { kind: 'array'; item: TypeSignature }
  | { kind: 'wildcard'; bound?: TypeSignature; relation?: 'extends' | 'super' };

/** Each type parameter's first bound, by name, in the order declared. */
export type TypeParameters = Map<string, TypeSignature>;

export interface MethodSignature {
  typeParameters: TypeParameters;
  parameters: TypeSignature[];
  returns: TypeSignature;
}

export interface ClassSignature {
  typeParameters: TypeParameters;
  supertypes: TypeSignature[];
}

/** This must exceed 255, the most dimensions that the JVM allows in an array. */
const MAX_NESTING = 300;
const MAX_PARAMETERS = 255;

const PRIMITIVES: Record<string, string> = {
  B: 'byte',
  C: 'char',
  D: 'double',
  F: 'float',
  I: 'int',
  J: 'long',
  S: 'short',
  V: 'void',
  Z: 'boolean',
};

export function classType(name: string): ClassType {
  return { kind: 'class', name, arguments: [] };
}

export function parseFieldSignature(text: string): TypeSignature {
  return new Parser(text).type(0);
}

export function parseMethodSignature(text: string): MethodSignature {
  const parser = new Parser(text);
  const typeParameters = parser.typeParameters();
  parser.expect('(');
  const parameters: TypeSignature[] = [];
  while (!parser.accept(')')) {
    if (parameters.push(parser.type(0)) > MAX_PARAMETERS) parser.fail(`has more than ${MAX_PARAMETERS} parameters`);
  }
  return { typeParameters, parameters, returns: parser.type(0) };
}

export function parseClassSignature(text: string): ClassSignature {
  const parser = new Parser(text);
  const typeParameters = parser.typeParameters();
  const supertypes: TypeSignature[] = [];
  while (parser.next) supertypes.push(parser.type(0));
  return { typeParameters, supertypes };
}

class Parser {
  private at = 0;

  constructor(private readonly text: string) {}

  get next(): string {
    return this.text.charAt(this.at);
  }

  accept(character: string): boolean {
    if (this.next !== character) return false;
    this.at++;
    return true;
  }

  expect(character: string): void {
    if (!this.accept(character)) this.fail();
  }

  fail(problem = `is malformed at character ${this.at}`): never {
    throw new Error(`The signature ${JSON.stringify(this.text.slice(0, 80))} ${problem}.`);
  }

  typeParameters(): TypeParameters {
    const parameters: TypeParameters = new Map();
    if (!this.accept('<')) return parameters;
    while (!this.accept('>')) {
      const name = this.nameUntil(':');
      this.expect(':');
      this.accept(':'); // The class bound is left empty when the first bound is an interface.
      parameters.set(name, this.type(0));
      while (this.accept(':')) this.type(0);
    }
    return parameters;
  }

  type(depth: number): TypeSignature {
    this.checkNesting(depth);
    if (this.accept('[')) return { kind: 'array', item: this.type(depth + 1) };
    if (this.accept('L')) return this.classType(depth);
    if (this.accept('T')) {
      const name = this.nameUntil(';');
      this.expect(';');
      return { kind: 'variable', name };
    }
    const primitive = PRIMITIVES[this.next] ?? this.fail();
    this.at++;
    return classType(primitive);
  }

  private classType(depth: number, owner?: ClassType): ClassType {
    this.checkNesting(depth);
    const name = this.nameUntil('<.;').replaceAll('/', '.');
    const type = { ...classType(owner ? `${owner.name}$${name}` : name), owner };
    if (this.accept('<')) while (!this.accept('>')) type.arguments.push(this.typeArgument(depth + 1));
    if (this.accept('.')) return this.classType(depth + 1, type);
    this.expect(';');
    return type;
  }

  private typeArgument(depth: number): TypeSignature {
    if (this.accept('*')) return { kind: 'wildcard' };
    if (this.accept('+')) return { kind: 'wildcard', relation: 'extends', bound: this.type(depth) };
    if (this.accept('-')) return { kind: 'wildcard', relation: 'super', bound: this.type(depth) };
    return this.type(depth);
  }

  private nameUntil(delimiters: string): string {
    const start = this.at;
    while (this.next && !delimiters.includes(this.next)) this.at++;
    return this.text.slice(start, this.at) || this.fail();
  }

  private checkNesting(depth: number): void {
    if (depth > MAX_NESTING) this.fail(`nests more than ${MAX_NESTING} levels deep`);
  }
}
