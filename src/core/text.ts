/** As many whole characters as fit in `bytes` of UTF-8. */
export function headOf(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text.slice(0, bytes + 1), new Uint8Array(bytes)).read);
}

/** The same, with an ellipsis if anything was removed. */
export function cut(text: string, bytes: number): string {
  const head = headOf(text, bytes);
  return head.length < text.length ? `${head}…` : text;
}

/** Control, format, private and unassigned characters, whitespace other than a space, and the rest that draw nothing. */
const HIDDEN = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

/**
 * Writes hidden characters as JSON's `\u` escapes, so that a person sees exactly what they approve and no text can
 * control their terminal. Compact JSON stays valid, with the same value.
 */
export function escapeHidden(text: string): string {
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replace(HIDDEN, (match) => match.split('').map(escapeUnit).join(''));
}

/** The same for indented JSON or code, whose line breaks are only layout and are kept. */
export function escapeHiddenInLines(text: string): string {
  return text.split('\n').map(escapeHidden).join('\n');
}
