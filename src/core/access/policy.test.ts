import { expect, test } from 'vitest';
import { Policy } from './policy.js';

const policy = new Policy({
  slow: { allow: ['*'], rateLimit: 1 },
  quick: { allow: ['*'], rateLimit: 5 },
  free: { readOnly: true },
  barred: { deny: ['x'] },
});

test.each([
  [['slow', 'quick'], 5],
  [['slow', 'free'], undefined],
  [['slow', 'barred'], 1],
  [['slow', 'unknown'], 1],
])('the roles %j have the limit %s', (roles, limit) => {
  expect(policy.limitOf({ id: 'a', via: 'oidc', roles }, 'rateLimit')).toBe(limit);
});
