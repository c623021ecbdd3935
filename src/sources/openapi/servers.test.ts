import { expect, test } from 'vitest';
import { ApiDocument } from './document.js';
import { baseUrlOf } from './servers.js';

test.each([
  ['https://api.test', '/v1', 'https://api.test/v1'],
  ['https://ann:secret@api.test', '/v1', 'https://ann:secret@api.test/v1'],
  ['https://api.test?key=secret', '/v1', 'https://api.test/v1?key=secret'],
  ['https://api.test?key=secret', '/v1?format=json', 'https://api.test/v1?format=json&key=secret'],
  ['https://api.test', '/\t/other.test', 'https://api.test//other.test'],
])('the baseUrl %s and the server %j give %s', (baseUrl, url, joined) => {
  const document = new ApiDocument({ openapi: '3.0.0', servers: [{ url }] }, new Map());
  expect(baseUrlOf(document, { operation: {}, pathItem: {} }, { spec: 'api.yaml', baseUrl })).toBe(joined);
});
