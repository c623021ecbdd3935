/** The access flags that Toolyard reads (JVMS 4.1, 4.5, 4.6). */
export const Access = {
  public: 0x0001,
  private: 0x0002,
  protected: 0x0004,
  static: 0x0008,
  bridge: 0x0040,
  transient: 0x0080,
  interface: 0x0200,
  synthetic: 0x1000,
  enum: 0x4000,
  module: 0x8000,
} as const;

export type AnnotationValue =
  | string
  | undefined
  | { classDescriptor: string }
  | { enumType: string; constant: string }
  | Annotation
  | AnnotationValue[];

export interface Annotation {
  type: string;
  /** Only explicit values. Default values are stored in the annotation's own class file. */
  values: Map<string, AnnotationValue>;
}

export interface Declaration {
  name: string;
  /** The generic type, where there is one (JVMS 4.7.9.1). */
  signature?: string;
  /** Annotations with runtime retention, followed by those with class retention. */
  annotations: Annotation[];
}

export interface RecordComponent extends Declaration {
  descriptor: string;
}

export interface Field extends RecordComponent {
  access: number;
}

export interface Method extends Field {
  /** The names by position. A name is undefined if the compiler did not record it. */
  parameterNames: (string | undefined)[];
}

export interface InnerClass {
  name: string;
  /** Missing for a local or anonymous class. */
  outerName?: string;
}

export interface ClassFile extends Declaration {
  access: number;
  superName?: string;
  interfaces: string[];
  fields: Field[];
  methods: Method[];
  /** Every nested class that the file mentions, not only its own members. */
  innerClasses: InnerClass[];
  /** Present for a record. */
  recordComponents?: RecordComponent[];
}
