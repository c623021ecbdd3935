import { expect, test } from 'vitest';
import { eventually } from './support/cli.js';
import { post, rpc, startGateway } from './support/gateway.js';

const tool = (name, result = { success: true, data: 1 }) => ({ name, description: 'A tool.', handler: () => result });
const as = (key) => ({ authorization: `Bearer ${key}` });
const scrape = async (url, headers) => (await fetch(`${url}/metrics`, { headers })).text();

test('labels hold nothing that a caller or a tool makes up', async () => {
  const { url } = await startGateway([tool('odd', { success: false, error: { code: 'E_4711', message: 'No.' } })]);
  for (const name of ['odd', 'made-up-1', 'made-up-2']) await rpc(url, 'tools/call', { name });
  const text = await scrape(url);
  expect(text).toContain('toolyard_calls_total{kind="tool",source="code",tool="odd",outcome="OTHER"} 1\n');
  expect(text).toContain('toolyard_calls_total{kind="tool",source="",tool="",outcome="TOOL_NOT_FOUND"} 2\n');
  expect(text).toContain('toolyard_call_duration_seconds_bucket{kind="tool",source="code",tool="odd",le="+Inf"} 1\n');
  expect(text).not.toMatch(/made-up|E_4711/);
});

test('a caller sees only what it may use, and a scraper sees all but may use nothing', async () => {
  const { url } = await startGateway([tool('read'), tool('wipe')], {
    audit: false,
    mcpServers: { payroll: { command: 'no-such-program' } },
    auth: {
      keys: {
        ada: { key: 'ada-key', role: 'reader' },
        root: { key: 'root-key', role: 'admin' },
        prometheus: { key: 'scrape-key', role: 'scraper' },
      },
      roles: { reader: { allow: ['read'] }, scraper: { metrics: true } },
    },
  });
  for (const name of ['read', 'wipe']) await rpc(url, 'tools/call', { name }, as('ada-key'));
  expect((await fetch(`${url}/metrics`)).status).toBe(401);
  const own = await scrape(url, as('ada-key'));
  expect(own).toContain('tool="read",outcome="OK"} 1');
  expect(own).not.toMatch(/wipe|payroll|process_|FORBIDDEN/);
  expect(await scrape(url, as('root-key'))).toMatch(/wipe.*payroll.*process_/s);
  expect((await post(`${url}/v1/tools/read`, {}, as('scrape-key'))).status).toBe(404);
  expect((await fetch(`${url}/console/api/calls`, { headers: as('scrape-key') })).status).toBe(403);
  const all = await scrape(url, as('scrape-key'));
  expect(all).toContain('tool="wipe",outcome="FORBIDDEN"} 1');
  expect(all).toContain('toolyard_refused_requests_total{outcome="UNAUTHENTICATED"} 1');
  expect(all).toContain('toolyard_source_up{source="payroll"} 0');
  await eventually(async () => {
    const response = await fetch(`${url}/readyz`);
    expect([response.status, await response.json()]).toEqual([200, { status: 'degraded' }]);
  });
});
