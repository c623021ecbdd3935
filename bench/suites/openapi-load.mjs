// Imports GitHub's OpenAPI document. No operation is called. `.ci/run npm run bench` puts the Inspector on PATH.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { configuredTools, modernRequest, PLAIN_JSON, sendOnce } from '../lib/mcp.mjs';
import { pathTo, SERVER_CORE, startToolyard } from '../lib/processes.mjs';
import { heading, row, save } from '../lib/report.mjs';
import { inTurns, launchToAnswer } from '../lib/timing.mjs';

const DOCUMENT = pathTo('node_modules/@octokit/openapi/generated/api.github.com.json');
const TIME_PARSE = `const text = fs.readFileSync(process.argv[1], 'utf8'), start = performance.now();
JSON.parse(text);
console.log(performance.now() - start);`;

const operations = Object.values(JSON.parse(readFileSync(DOCUMENT, 'utf8')).paths).flatMap(Object.values).length;
let peakMegabytes = 0;

function parseTime() {
  return Number(spawnSync('taskset', ['-c', SERVER_CORE, process.execPath, '-e', TIME_PARSE, DOCUMENT]).stdout);
}

async function launchToList(project, expected) {
  const list = (server) => sendOnce(modernRequest(server, 'tools/list', {}, '"tools"', PLAIN_JSON));
  const { answer, milliseconds, megabytes } = await launchToAnswer(startToolyard(project), list);
  peakMegabytes = Math.max(peakMegabytes, megabytes);
  const { length } = configuredTools(JSON.parse(answer).result.tools);
  if (length !== expected) throw new Error(`${length} tools were listed, not ${expected}.`);
  return milliseconds;
}

async function strictCheck() {
  const server = await startToolyard('github');
  const args = ['--cli', `${server.url}/mcp`, '--transport', 'http', '--method', 'tools/list', '--strict'];
  const { error, status, stdout, stderr } = spawnSync('mcp-inspector', args, { encoding: 'utf8', maxBuffer: 2 ** 28 });
  await server.stop();
  const passed = status === 0 && configuredTools(JSON.parse(stdout).tools).length === operations;
  save({ work: "the Inspector's strict check", met: passed });
  const summary = error?.message ?? stderr.trim().split('\n').at(-1);
  console.log(`\nThe Inspector's strict check of ${operations} tools ${passed ? 'passed' : '**failed**'}. ${summary}`);
}

heading('OpenAPI import');
const { ours, bare, parse } = await inTurns({
  ours: () => launchToList('github', operations),
  bare: () => launchToList('empty', 0),
  parse: parseTime,
});
row(`launch to a list of GitHub's ${operations.toLocaleString('en-US')} operations`, ours, {
  unit: ' ms',
  floor: 'bare start and `JSON.parse`',
  theirs: bare + parse,
  atMost: 3,
});
row('peak memory', peakMegabytes, { unit: ' MB', atMost: 400 });
await strictCheck();
