import { readdir, readFile } from 'node:fs/promises';

/** Linux reports times in hundredths of a second, whatever its own clock does. */
const TICK_MS = 10;

/** The CPU time that a process and its descendants have used. It is available only on Linux. */
export async function cpuMsOf(root: number): Promise<number | undefined> {
  const processes = new Map<number, { parent: number; group: number; ticks: number }>();
  for (const name of await readdir('/proc').catch(() => [])) {
    const stat = /^\d+$/.test(name) && (await readFile(`/proc/${name}/stat`, 'latin1').catch(() => ''));
    if (!stat) continue;
    // The fields of proc_pid_stat(5) from the third on. The second is a name, which may hold anything.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
    processes.set(Number(name), { parent: Number(fields[1]), group: Number(fields[2]), ticks });
  }
  if (!processes.has(root)) return undefined;
  const family = new Set([root]);
  let total = 0;
  for (const member of family) {
    total += processes.get(member)?.ticks ?? 0;
    for (const [pid, { parent, group }] of processes) if (parent === member || group === root) family.add(pid);
  }
  return total * TICK_MS;
}
