import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'toolyard-bench');

export const KEYCLOAK = 'org.keycloak:keycloak-model-jpa:24.0.5';

/** The path of a jar from Maven Central, which is fetched once. */
export function fetchJar(artifact, folder = 'classpath') {
  const [, name, version] = artifact.split(':');
  const jar = join(CACHE, folder, `${name}-${version}.jar`);
  const copy = ['dependency:copy', `-Dartifact=${artifact}`, `-DoutputDirectory=${dirname(jar)}`];
  if (!existsSync(jar)) execFileSync('mvn', ['-q', '-B', ...copy]);
  return jar;
}
