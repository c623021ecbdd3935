import { PassThrough, Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { recordEvents } from '../../../../test/support/transport-events.js';
import { readMessages } from './child-output.js';

const ANSWER = '{"jsonrpc":"2.0","id":7,"result":{}}';
const NOTE = '{"jsonrpc":"2.0","method":"notifications/message"}';

function read(stream) {
  const recorded = recordEvents();
  readMessages(stream, { ...recorded.events, noise: () => {} });
  return recorded;
}

test.each([
  [NOTE, 1000, false],
  [NOTE, 1001, true],
  ['Loading', 1001, true],
  [ANSWER, 5000, false],
])('%s, %i times at once: whether reading rests is %s', async (line, count, rests) => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const stream = new PassThrough();
  read(stream);
  stream.emit('data', Buffer.from(`${line}\n`.repeat(count)));
  expect(stream.isPaused()).toBe(rests);
  vi.advanceTimersByTime(50);
  stream.emit('data', Buffer.from(`${line}\n`));
  expect(stream.isPaused()).toBe(false);
});

test('whatever a server prints, the message on its next line arrives', () => {
  const piece = fc.constantFrom(...'{}[]:,"\\ \r\n', '"id"', '"jsonrpc"', '"2.0"', '"result"', '"method"', '1', 'null');
  const bytes = fc.oneof(fc.uint8Array(), fc.string({ unit: piece, maxLength: 40, size: 'max' }));
  return fc.assert(
    fc.asyncProperty(fc.array(bytes), async (chunks) => {
      const stream = Readable.from([...chunks, `\n${ANSWER}\n`].map((chunk) => Buffer.from(chunk)));
      const { messages } = read(stream);
      await finished(stream);
      expect(messages.at(-1)).toEqual(JSON.parse(ANSWER));
    }),
  );
});
