// The parts of the console API's responses that the page uses.
import type { Failure } from '../src/surfaces/admin/console-api';

export type {
  ConsoleSession,
  Overview,
  SignInState,
  SourceLogLines,
  SourceState as Source,
  Tools,
} from '../src/surfaces/admin/console-api';

export interface Schema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  default?: unknown;
  properties?: Record<string, Schema>;
  required?: string[];
  title?: string;
  const?: unknown;
  items?: Schema;
  prefixItems?: Schema[];
  $ref?: string;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
}

export interface Question {
  id: string;
  message: string;
  url?: string;
  requestedSchema?: Schema;
}

export interface Tool {
  name: string;
  description: string;
  inputSchema?: Schema;
  outputSchema?: Schema;
  annotations?: { readOnlyHint?: boolean; destructiveHint?: boolean };
  examples?: { input: unknown; description?: string }[];
}

export interface Content {
  type: string;
  text?: string;
  data?: string;
  mimeType?: string;
  uri?: string;
  resource?: { uri: string; mimeType?: string; text?: string; blob?: string };
}

export interface Result {
  success: boolean;
  data?: unknown;
  error?: Failure & { details?: unknown };
  content?: Content[];
  metadata?: { duration?: number };
}

export interface RunEvent {
  progress?: { progress: number; total?: number; message?: string };
  log?: { level: string; data: unknown };
  question?: Question;
  result?: Result;
}
