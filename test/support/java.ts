// A JDK, and jars from Maven Central, for the tests of the JVM source.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { makeProject, run, writeFiles } from './cli.js';
import { requireProgram } from './programs.js';

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'toolyard-ci', 'jars');

let jdk = '';

/** The paths of `java`, `javac` and `jar`, from a JDK on PATH that compiles for Java 25. */
export function requireJava(context) {
  jdk ||= dirname(realpathSync(requireProgram(context, 'javac', ['--release', '25', '--version'])));
  return { java: join(jdk, 'java'), javac: join(jdk, 'javac'), jar: join(jdk, 'jar') };
}

/** Returns a program's output. The test fails if the program fails. */
export async function outputOf(program, args, options) {
  const { code, stdout, stderr } = await run(program, args, options);
  if (code !== 0) throw new Error(`${program} exited with ${code}:\n${stderr || stdout}`);
  return stdout;
}

/** Compiles `{ path: text }` into a folder that lasts as long as the test. Annotation processors such as Lombok run. */
export async function compileJava(context, sources, { release = 25, classpath = [], flags = ['-parameters'] } = {}) {
  const { javac } = requireJava(context);
  const project = makeProject(sources);
  const classes = join(project, 'classes');
  const quickStart = ['-J-XX:TieredStopAtLevel=1', '-J-XX:+UseSerialGC'];
  const options = ['--release', String(release), '-encoding', 'UTF-8', '-proc:full', '-d', classes, ...flags];
  const libraries = ['-cp', [classpath].flat().join(delimiter) || classes];
  await outputOf(javac, [...quickStart, ...options, ...libraries, ...Object.keys(sources)], { cwd: project });
  return classes;
}

/**
 * The jars of `group:artifact:version[:classifier]`, or of a list of those; with `transitive`, then the jars they depend on.
 * Maven fetches them once, into a cache outside the repository. Give the test time for that.
 */
export async function mavenJars(context, coordinates, { transitive = false } = {}) {
  const artifacts = [coordinates].flat().map((artifact) => artifact.split(':'));
  const pom = pomFor(artifacts, transitive);
  const folder = join(CACHE, createHash('sha256').update(pom).digest('hex').slice(0, 16));
  if (!existsSync(folder)) await fetchJars(requireProgram(context, 'mvn'), pom, folder);
  const asked = artifacts.map(([, ...name]) => `${name.join('-')}.jar`);
  return [...new Set([...asked, ...readdirSync(folder).sort()])].map((jar) => join(folder, jar));
}

async function fetchJars(maven, pom, folder) {
  mkdirSync(CACHE, { recursive: true });
  const project = mkdtempSync(`${folder}-`);
  try {
    writeFiles(project, { 'pom.xml': pom });
    const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies';
    await outputOf(maven, ['--batch-mode', '--quiet', goal, '-DoutputDirectory=jars'], { cwd: project });
    // Another test file may have fetched the same jars meanwhile.
    if (!existsSync(folder)) renameSync(join(project, 'jars'), folder);
  } finally {
    rmSync(project, { recursive: true, force: true });
  }
}

function pomFor(artifacts, transitive) {
  const named = (group, artifact) => `<groupId>${group}</groupId><artifactId>${artifact}</artifactId>`;
  const exclusions = transitive ? '' : `<exclusions><exclusion>${named('*', '*')}</exclusion></exclusions>`;
  const dependencies = artifacts.map(
    ([group, artifact, version, classifier]) =>
      `<dependency>${named(group, artifact)}<version>${version}</version>${classifier ? `<classifier>${classifier}</classifier>` : ''}${exclusions}</dependency>`,
  );
  return `<project><modelVersion>4.0.0</modelVersion>${named('test', 'jars')}<version>1</version>
    <dependencies>${dependencies.join('')}</dependencies></project>`;
}
