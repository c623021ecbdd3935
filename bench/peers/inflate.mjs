// The floor for a scan: inflates each class of each jar without parsing it. Prints milliseconds and a count.
import { readFileSync } from 'node:fs';
import { inflateRawSync } from 'node:zlib';
import { readZipDirectory } from '../../dist/sources/jvm/classpath/zip.js';

const startedAt = performance.now();
let count = 0;
for (const path of process.argv.slice(2)) {
  const jar = readFileSync(path);
  const entries = readZipDirectory({ size: jar.length, read: (start, length) => jar.subarray(start, start + length) });
  for (const { name, method, offset, packedSize, size } of entries) {
    if (!name.endsWith('.class')) continue;
    const start = offset + 30 + jar.readUInt16LE(offset + 26) + jar.readUInt16LE(offset + 28);
    if (method !== 0) inflateRawSync(jar.subarray(start, start + packedSize), { chunkSize: size + 64 });
    count++;
  }
}
console.log(performance.now() - startedAt, count);
