/** As many whole characters as fit in `bytes` of UTF-8. */
export function headOf(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text.slice(0, bytes + 1), new Uint8Array(bytes)).read);
}
