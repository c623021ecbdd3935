// What the six chores of examples/chores cost a model. Their test runs them, checks their effects and counts each call.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathTo, temporaryFolder } from '../lib/processes.mjs';
import { heading, number, printCells, row } from '../lib/report.mjs';

const report = join(temporaryFolder(), 'report.json');
const vitest = [pathTo('../node_modules/vitest/vitest.mjs'), 'run', 'test/chores.test.ts', '--testNamePattern=^six'];
execFileSync(process.execPath, [...vitest, '--reporter=dot', '--reporter=json', `--outputFile=${report}`], {
  cwd: pathTo('..'),
  // This makes a missing service fail the test instead of skipping it.
  env: { ...process.env, CI: 'true' },
  stdio: ['ignore', 'ignore', 'inherit'],
});
const { listBytes, chores } = JSON.parse(readFileSync(report)).testResults[0].assertionResults[0].meta;

const kilobytes = (steps, key) => steps.reduce((sum, step) => sum + step[key], 0) / 1000;
const searches = (steps) => steps.filter(({ tool }) => tool === 'tools_search');
const all = chores.flatMap(({ steps }) => steps);

heading('Six chores');
row('calls', all.length, { unit: ' calls', atMost: 24 });
row('read, with the list of tools', kilobytes(all, 'read') + listBytes / 1000, { unit: ' KB', atMost: 35 });
row('the list of tools alone', listBytes / 1000, { unit: ' KB' });

console.log('\n| chore | calls | of them searches | KB read | of them in searches | KB written |');
console.log('|---|--:|--:|--:|--:|--:|');
for (const { title, steps } of [...chores, { title: 'all six', steps: all }]) {
  const sizes = [kilobytes(steps, 'read'), kilobytes(searches(steps), 'read'), kilobytes(steps, 'written')];
  printCells(title, steps.length, searches(steps).length, ...sizes.map(number));
}
