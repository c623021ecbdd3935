import { diagnose } from '../gateway/diagnosis.js';
import { warningsOf } from '../gateway/warnings.js';
import { print, printJson, reserveStdout, stopRequested } from './process.js';
import { type CommonOptions, openProject } from './project.js';

export async function doctor(options: CommonOptions): Promise<void> {
  reserveStdout();
  const { runtime } = await openProject(options);
  try {
    const sources = await Promise.race([diagnose(runtime), stopRequested()]);
    if (!sources) throw new Error('Stopped before every source had answered.');
    const success = sources.every(({ ok }) => ok);
    const warnings = (await warningsOf(runtime)).filter(
      (warning) => !sources.some(({ problem }) => problem && warning.includes(problem)),
    );
    process.exitCode = success ? 0 : 1;
    if (options.json) return printJson({ success, data: { sources, warnings } });

    if (sources.length === 0) print('The configuration names no source.');
    for (const { name, tools, problem } of sources) {
      const line = problem
        ? `FAULT  ${name}: ${problem}`
        : `ok     ${name}: ${tools} ${tools === 1 ? 'tool' : 'tools'}`;
      print(line.replace(/\p{Cc}+/gu, ' '));
    }
    for (const warning of warnings) print(`note   ${warning}`);
  } finally {
    await runtime.close();
  }
}
