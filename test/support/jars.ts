// Writes archives byte by byte, to get formats and corruption that `jar` won't produce.
import { crc32, deflateRawSync } from 'node:zlib';

/** Little-endian fields, each as [bytes, value]. */
function fields(...pairs) {
  return Buffer.concat(
    pairs.map(([size, value]) => {
      const bytes = Buffer.alloc(8);
      bytes.writeBigUInt64LE(BigInt(value));
      return bytes.subarray(0, size);
    }),
  );
}

/** Each file is either its content, or `{ content, size, crc }` to declare a false size or checksum. */
export function zipOf(files, { stored = false, zip64 = false, comment = '' } = {}) {
  const narrow = (value) => [4, zip64 ? 0xffffffff : value];
  const [bodies, directory] = [[], []];
  let offset = 0;
  for (const [path, file] of Object.entries(files)) {
    const [name, content] = [Buffer.from(path), Buffer.from(file.content ?? file)];
    const { size = content.length, crc = crc32(content) } = file;
    const data = stored ? content : deflateRawSync(content);
    const extra = zip64 ? fields([2, 1], [2, 24], [8, size], [8, data.length], [8, offset]) : Buffer.alloc(0);
    const method = fields([2, 45], [2, 0], [2, stored ? 0 : 8], [4, 0], [4, crc]);
    const shared = Buffer.concat([
      method,
      fields(narrow(data.length), narrow(size), [2, name.length], [2, extra.length]),
    ]);
    const body = Buffer.concat([fields([4, 0x04034b50]), shared, name, extra, data]);
    directory.push(fields([4, 0x02014b50], [2, 45]), shared, fields([6, 0], [4, 0], narrow(offset)), name, extra);
    bodies.push(body);
    offset += body.length;
  }
  const [count, { length }] = [bodies.length, Buffer.concat(directory)];
  const end64 = [
    fields([4, 0x06064b50], [8, 44], [2, 45], [2, 45], [8, 0], [8, count], [8, count], [8, length], [8, offset]),
    fields([4, 0x07064b50], [4, 0], [8, offset + length], [4, 1]),
  ];
  const end = fields([4, 0x06054b50], [4, 0], [2, count], [2, count], narrow(length), narrow(offset), [
    2,
    comment.length,
  ]);
  return Buffer.concat([...bodies, ...directory, ...(zip64 ? end64 : []), end, Buffer.from(comment, 'latin1')]);
}

/** A minimal class file. Tests use its superclass to tell copies of a class apart. */
export function classFileOf(name, superName = 'java.lang.Object') {
  const words = (...values) => Buffer.from(values.flatMap((value) => [value >> 8, value & 0xff]));
  const constants = [name, superName].flatMap((each, index) => {
    const text = Buffer.from(each.replaceAll('.', '/'));
    return [Buffer.of(1), words(text.length), text, Buffer.of(7), words(index * 2 + 1)];
  });
  return Buffer.concat([words(0xcafe, 0xbabe, 0, 52, 5), ...constants, words(0x21, 2, 4, 0, 0, 0, 0)]);
}
