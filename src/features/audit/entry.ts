import { isObject, parseJson, stringifyJson } from '../../core/json.js';
import { type CallRecord, type DecisionRecord, outcomeCode } from '../../core/middleware.js';
import { namesCredential } from '../../core/redaction/credentials.js';
import { MASK, type Redactor } from '../../core/redaction/redactor.js';
import type { LoggedCall } from '../../platform/call-log.js';

const MAX_NAME_LENGTH = 256;
const MAX_MESSAGE_LENGTH = 500;
const MAX_CREDENTIALS = 20;
/** Masking a shorter value would also mask parts of ordinary words. */
const MIN_CREDENTIAL_LENGTH = 4;
const MAX_ARGUMENTS_LENGTH = 16 * 1024;

export interface AuditEntry extends LoggedCall {
  via?: string;
  /** The arguments as JSON, or a note in brackets that says why they were not recorded. */
  arguments?: string;
  /** The id of the stored call that this entry requests, decides or runs. */
  callId?: string;
  requestedBy?: string;
  approvedBy?: string;
  reason?: string;
}

export function entryOf(record: CallRecord, redactor: Redactor, withArguments: boolean): AuditEntry {
  const { kind, name, source, call } = record;
  const { duration, resolveMs, credentialsMs, executeMs } = call.report;
  const entry: AuditEntry = {
    at: Date.now(),
    caller: call.principal.id,
    via: call.principal.via,
    kind,
    name: source === undefined || kind === 'resource' ? callersText(name, redactor) : name,
    source,
    outcome: record.error ? callersText(outcomeCode(record), redactor) : 'OK',
    duration,
    executionId: call.executionId,
  };
  if (call.parent) entry.parentId = call.parent.executionId;
  if (record.error && !record.forbidden) entry.message = messageFor(record, redactor);
  if (call.approval) Object.assign(entry, { callId: call.approval.id, approvedBy: call.approval.by });
  else if (record.error?.code === 'APPROVAL_PENDING' && isObject(record.error.details)) {
    entry.callId = callersText(String(record.error.details.id), redactor);
  }
  if (executeMs !== undefined) Object.assign(entry, { resolveMs, credentialsMs, executeMs });
  if (withArguments && record.input !== undefined) entry.arguments = redactedJson(record.input, redactor);
  return entry;
}

export function decisionEntry(
  { id, tool, caller, approver, isApproved, reason }: DecisionRecord,
  redactor: Redactor,
): AuditEntry {
  return {
    at: Date.now(),
    caller: approver.id,
    via: approver.via,
    kind: 'decision',
    name: tool,
    outcome: isApproved ? 'APPROVED' : 'DENIED',
    callId: id,
    requestedBy: caller.id,
    reason: reason && redactor.forLog(reason),
  };
}

/**
 * Redacts first, since a truncated secret would not be recognized. Copies the slice, since it would retain the whole
 * text.
 */
function callersText(text: string, redactor: Redactor, most = MAX_NAME_LENGTH): string {
  const redacted = redactor.forLog(String(text));
  return redacted.length > most ? structuredClone(`${redacted.slice(0, most)}…`) : redacted;
}

/** An error message can quote an argument, so credentials in the arguments are masked in the message too. */
function messageFor({ error, input }: CallRecord, redactor: Redactor): string {
  const credentials = new Set<string>();
  try {
    collectCredentials(input, false, credentials);
  } catch {
    return '[not kept: the arguments are too deep]';
  }
  if (credentials.size > MAX_CREDENTIALS) return '[not kept: the arguments hold too many credentials]';
  let message = redactor.forLog(String(error?.message));
  for (const credential of [...credentials].sort((a, b) => b.length - a.length))
    message = message.replaceAll(credential, MASK);
  return callersText(message, redactor, MAX_MESSAGE_LENGTH);
}

function collectCredentials(value: unknown, isCredential: boolean, found: Set<string>): void {
  if (Array.isArray(value)) for (const item of value) collectCredentials(item, isCredential, found);
  else if (isObject(value))
    for (const [key, item] of Object.entries(value))
      collectCredentials(item, isCredential || namesCredential(key), found);
  else if (isCredential && value && String(value).length >= MIN_CREDENTIAL_LENGTH) found.add(String(value));
}

function redactedJson(input: unknown, redactor: Redactor): string {
  try {
    const json = stringifyJson(input);
    if (json.length > MAX_ARGUMENTS_LENGTH) return `[${json.length} characters]`;
    return redactor.json(stringifyJson(withoutCredentials(parseJson(json))), { isForLog: true });
  } catch {
    return '[not JSON, or too deep]';
  }
}

function withoutCredentials(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutCredentials);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, namesCredential(key) ? MASK : withoutCredentials(item)]),
  );
}
