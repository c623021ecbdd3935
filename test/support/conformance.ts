import { expect } from 'vitest';
import { run } from './cli.js';

/** Omits the suite's tenth task scenario, `tasks-status-notifications`, which has no checks yet. */
const TASK_SCENARIOS = [
  'lifecycle',
  'capability-negotiation',
  'wire-fields',
  'request-state-removal',
  'mrtr-input',
  'request-headers',
  'dispatch-and-envelope',
  'required-task-error',
  'mrtr-composition',
].map((name) => `tasks-${name}`);

export const ERAS = [
  { version: '2025-11-25', required: 30, optional: ['server-session-lifecycle'], tasks: [] },
  {
    version: '2026-07-28',
    required: 37,
    optional: ['http-header-validation', 'http-custom-header-server-validation'],
    tasks: TASK_SCENARIOS,
  },
];

/** Runs the official suite, `conformance`, against an endpoint that serves examples/conformance. */
export async function expectConformance(conformance, url, era) {
  const { code, stdout } = await run(conformance, ['server', '--url', url, '--requirements', era.version]);

  const [summary, unscored] = stdout.split('=== SUMMARY ===')[1].split('Not scored');
  const namesIn = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);
  const isRequired = (name) => !unscored.includes(` ${name} (`);
  const passed = namesIn(summary, /✓ (\S+): [1-9]\d* passed, 0 failed/g);
  expect(namesIn(summary, /✗ (\S+):/g).filter(isRequired)).toEqual([]);
  expect(passed.filter(isRequired)).toHaveLength(era.required);
  expect(passed).toEqual(expect.arrayContaining([...era.optional, ...era.tasks]));
  expect(code).toBe(0);
}
