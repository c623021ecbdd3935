/** Saves the file as plain bytes, so that a tool's HTML can never open as a page of this origin. */
export function Download({ name, label, bytes }: { name: string; label: string; bytes: () => BlobPart }) {
  function save(): void {
    const href = URL.createObjectURL(new Blob([bytes()], { type: 'application/octet-stream' }));
    Object.assign(document.createElement('a'), { href, download: name }).click();
    URL.revokeObjectURL(href);
  }
  return (
    <button type="button" onClick={save}>
      {label}
    </button>
  );
}
