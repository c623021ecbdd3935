// Catalogues 50,000 classes from Maven Central. Needs a JDK and Maven. Every contender may use both cores.
import { execFileSync } from 'node:child_process';
import { delimiter, dirname } from 'node:path';
import { fetchJar, KEYCLOAK } from '../lib/jars.mjs';
import { modernRequest, PLAIN_JSON, sendOnce, toolCall } from '../lib/mcp.mjs';
import { BOTH_CORES, pathTo, startToolyard } from '../lib/processes.mjs';
import { heading, row } from '../lib/report.mjs';
import { inTurns, launchToAnswer, timed } from '../lib/timing.mjs';

const jars = [
  'com.amazonaws:aws-java-sdk-ec2:1.12.730',
  'org.hibernate.orm:hibernate-core:6.5.2.Final',
  'org.jetbrains.kotlin:kotlin-compiler-embeddable:1.9.24',
  KEYCLOAK,
  'software.amazon.awssdk:ec2:2.25.60',
].map((artifact) => fetchJar(artifact));
const classGraphJar = fetchJar('io.github.classgraph:classgraph:4.8.179', 'peers');
const peers = dirname(classGraphJar);
execFileSync('javac', ['-cp', classGraphJar, '-d', peers, pathTo('peers/ScanWithClassGraph.java')]);

const counts = {};
let peakMegabytes = 0;

const start = (project) => startToolyard(project, { core: BOTH_CORES, env: { JARS: dirname(jars[0]) } });
const call = (server, name, input, expected) =>
  sendOnce(modernRequest(server, ...toolCall(name, input, expected), PLAIN_JSON));
const echo = (server) => call(server, 'echo', { text: 'hello' }, 'hello');
const catalogue = (server) => call(server, 'get_app_entity_class_schema', {}, 'curl ');

const timeOf = async (work) => (await timed(work)).milliseconds;

async function launchTo(project, ask) {
  const { answer, milliseconds, megabytes } = await launchToAnswer(start(project), ask);
  const [, entities, classes] = /Entities: (\d+), among (\d+)/.exec(answer) ?? [];
  if (classes) Object.assign(counts, { entities: Number(entities), classes: Number(classes) });
  peakMegabytes = Math.max(peakMegabytes, megabytes);
  return milliseconds;
}

function runPeer(name, ...command) {
  const printed = execFileSync('taskset', ['-c', BOTH_CORES, ...command, ...jars], { encoding: 'utf8' });
  const [milliseconds, count] = printed.split(' ').map(Number);
  counts[name] = count;
  return milliseconds;
}

async function callsDuringScan() {
  const server = await start('jvm');
  let scanning = true;
  const scanned = catalogue(server).finally(() => {
    scanning = false;
  });
  const waits = [];
  while (scanning) waits.push(await timeOf(() => echo(server)));
  await scanned;
  const classNames = ['org.keycloak.models.jpa.entities.RealmEntity'];
  const describe = await timeOf(() => call(server, 'get_app_class_schema', { classNames }, 'fields'));
  const search = (query) => timeOf(() => call(server, 'find_app_classes', { query }, 'Entity'));
  const [firstSearch, laterSearch] = [await search('realmentity'), await search('userentity')];
  peakMegabytes = Math.max(peakMegabytes, server.peakMegabytes());
  await server.stop();
  return { waits, describe, firstSearch, laterSearch };
}

heading('JVM classes');
const { launch, bare, inflate, classGraph } = await inTurns({
  launch: () => launchTo('jvm', catalogue),
  bare: () => launchTo('echo', echo),
  inflate: () => runPeer('inflated', process.execPath, pathTo('peers/inflate.mjs')),
  classGraph: () => runPeer('classGraph', 'java', '-cp', classGraphJar + delimiter + peers, 'ScanWithClassGraph'),
});
if (counts.classes < 50_000 || counts.entities !== counts.classGraph) {
  throw new Error(`The contenders did not do the same work: ${JSON.stringify(counts)}`);
}
const { waits, describe, firstSearch, laterSearch } = await callsDuringScan();
const [unit, chart] = [' ms', 'Cataloguing 50,000 classes'];
const work = `a catalogue of ${counts.classes.toLocaleString('en-US')} classes`;
row(work, launch - bare, { unit, floor: 'inflating them', theirs: inflate, atMost: 1.5, chart });
row('the same', launch - bare, { unit, peer: 'ClassGraph', theirs: classGraph, atMost: 0.5, chart });
row('the same, from launch', launch, { unit });
row('peak memory', peakMegabytes, { unit: ' MB', atMost: 300 });
row(`the slowest of ${waits.length} other calls during the scan`, Math.max(...waits), { unit, atMost: 100 });
row('describing an entity', describe, { unit });
row('the first search, which builds the index', firstSearch, { unit });
row('a later search', laterSearch, { unit });
