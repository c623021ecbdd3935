import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { markOf } from './wire.mjs';

/** The outages that were staged, each `{ sources, from, to }`. */
export const outages = [];

/** An error that a staged outage explains. It ends a scenario without failing it. */
export class Excused extends Error {}

/** Returns a call's outcome, and throws if the call failed. Only `UNAVAILABLE` during its source's outage is excused. */
export async function attempt(client, name, input, listeners) {
  const startedAt = performance.now();
  const outcome = await client.call(name, input, listeners);
  if (!outcome?.error) return outcome;
  const [source] = (input.name ?? name).split(/__|\./);
  const wasDown = outages.some(({ sources, to }) => sources.includes(source) && to >= startedAt);
  if (wasDown && outcome.error.code === 'UNAVAILABLE') throw new Excused();
  assert.fail(`${name} failed${wasDown ? ' in an outage' : ''}: ${outcome.error.code}: ${outcome.error.message}`);
}

/** Returns the text of a response, which must contain the call's mark. */
export async function marked(client, name, input, listeners) {
  const outcome = await attempt(client, name, input, listeners);
  assert(outcome?.text.includes(markOf(input)), `${name} answered without its mark.`);
  return outcome.text;
}

export async function until(what, seconds, holds) {
  const deadline = performance.now() + seconds * 1000;
  while (!(await holds())) {
    assert(performance.now() < deadline, `Waited ${seconds} s for ${what}.`);
    await sleep(50);
  }
}

/** How often each piece of work has `passed`, was `excused` and `failed`, by its name. */
export const tally = new Map();
/** How often each failure was seen, by its description. */
export const failures = new Map();

export function fail(description) {
  const kind = description.replace(/\d{3,}/g, 'N').slice(0, 300);
  if (!failures.has(kind)) console.error(`Failed: ${description.slice(0, 1000)}`);
  failures.set(kind, (failures.get(kind) ?? 0) + 1);
}

/** Runs a piece of work and counts how it went. Work that takes longer than `seconds` counts as hung. */
export async function check(name, seconds, work) {
  if (!tally.has(name)) tally.set(name, { passed: 0, excused: 0, failed: 0 });
  const counts = tally.get(name);
  let timer;
  const hang = new Promise((_resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`It hung for ${seconds} s.`)), seconds * 1000);
  });
  try {
    await Promise.race([work(), hang]);
    counts.passed++;
  } catch (thrown) {
    if (thrown instanceof Excused) counts.excused++;
    else {
      counts.failed++;
      fail(`${name}: ${thrown.message}`);
    }
  } finally {
    clearTimeout(timer);
  }
}
