import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HostGuard } from './guard.js';

const guard = new HostGuard({
  host: '127.0.0.1',
  publicUrl: 'https://tools.example.com/base',
  allowedHosts: ['*.corp.test', 'https://pasted.test:8443/'],
  allowedOrigins: ['https://App.test/'],
});

test.each([
  ...['LOCALHOST:1', '[::1]:3000', 'tools.example.com', 'a.corp.test:80', 'pasted.test'].map((host) => ({ host })),
  ...['http://localhost:5173', 'https://tools.example.com', 'https://app.test'].map((origin) => ({ origin })),
])('lets in %j', (headers) => {
  expect(() => guard.check(headers)).not.toThrow();
});

test.each([
  ...['other.test', 'localhost.other.test', '127.0.0.1.other.test', 'xcorp.test', ''].map((host) => ({ host })),
  ...['null', 'http://app.test', 'http://localhost.other.test', 'https://a.corp.test'].map((origin) => ({ origin })),
])('refuses %j', (headers) => {
  expect(() => guard.check(headers)).toThrow('is not allowed');
});

test('lets only this machine in until `auth` is set, whatever the Host says', () => {
  const guardWith = (auth) => new HostGuard({ host: '127.0.0.1', auth, allowedHosts: [], allowedOrigins: [] });
  for (const remoteAddress of ['127.0.0.1', '::1', '::ffff:127.0.0.1', undefined]) {
    expect(() => guardWith(undefined).checkPeer({ remoteAddress })).not.toThrow();
  }
  expect(() => guardWith(undefined).checkPeer({ remoteAddress: '::ffff:192.0.2.7' })).toThrow('Only this machine');
  expect(() => guardWith('none').checkPeer({ remoteAddress: '192.0.2.7' })).not.toThrow();
});

test('a name that only starts like an allowed one is refused', () => {
  const allowed = fc.constantFrom('localhost', '127.0.0.1', '[::1]', 'tools.example.com', 'a.corp.test');
  fc.assert(
    fc.property(allowed, fc.string(), (name, glue) => {
      const host = `${name}${glue}other.test`;
      expect(() => guard.check({ host })).toThrow('is not allowed');
      expect(() => guard.check({ origin: `https://${host}` })).toThrow('is not allowed');
    }),
  );
});
