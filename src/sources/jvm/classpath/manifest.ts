import { fileURLToPath, pathToFileURL } from 'node:url';

/** The attributes of a manifest's main section, by name in lower case. A line that starts with a space continues the last. */
export function parseManifest(bytes: Buffer): Map<string, string> {
  // Lines are broken by bytes, even inside a character.
  const [main = ''] = bytes.toString('latin1').replace(/\r\n?/g, '\n').split('\n\n', 1);
  const text = Buffer.from(main.replaceAll('\n ', ''), 'latin1').toString();
  return new Map(
    [...text.matchAll(/^([\w-]+): (.*)/gm)].map(([, name = '', value = '']) => [name.toLowerCase(), value]),
  );
}

/** The local paths in a `Class-Path`, which is URLs relative to the jar. */
export function pathsIn(classPath: string, jar: string): string[] {
  return (classPath.match(/\S+/g) ?? []).flatMap((url) => {
    try {
      return fileURLToPath(new URL(url, pathToFileURL(jar)));
    } catch {
      return [];
    }
  });
}
