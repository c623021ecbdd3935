// Prints each comparison as a row of a Markdown table, and saves each suite's rows in results/.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { pathTo } from './processes.mjs';

export const number = (value) => value.toLocaleString('en-US', { maximumFractionDigits: value < 100 ? 1 : 0 });

const fileOf = (suite) => pathTo(`results/${suite}.json`);
const rows = [];

export const savedRows = (suite) => (existsSync(fileOf(suite)) ? JSON.parse(readFileSync(fileOf(suite))) : []);
export const forgetRows = (suite) => rmSync(fileOf(suite), { force: true });

/** A row with `met: false` is a missed target. */
export function save(row) {
  rows.push(row);
  mkdirSync(pathTo('results'), { recursive: true });
  writeFileSync(fileOf(basename(process.argv[1], '.mjs')), JSON.stringify(rows, null, 2));
}

export const printCells = (...cells) => console.log(`| ${cells.join(' | ')} |`);

export function heading(title) {
  console.log(`\n### ${title}\n\n| work | Toolyard | beside | ratio | target |\n|---|--:|---|--:|---|`);
}

/**
 * `theirs` is the figure of a `peer` or of a `floor`. `atLeast` and `atMost` are targets for the ratio of ours to
 * theirs, or for ours if there is no comparison. Rows with the same `chart` title are drawn together.
 */
export function row(work, ours, { unit = '/s', peer, floor, theirs, atLeast, atMost, chart } = {}) {
  const other = peer ?? floor;
  const score = other ? ours / theirs : ours;
  const met = score >= (atLeast ?? -Infinity) && score <= (atMost ?? Infinity);
  const bound = atLeast ? `≥ ${atLeast}` : atMost ? `≤ ${atMost}` : '';
  const beside = other ? `${other} ${number(theirs)}${unit}` : '';
  const target = bound && `${bound}${other ? '' : unit} ${met ? 'met' : '**missed**'}`;
  printCells(work, `${number(ours)}${unit}`, beside, other ? score.toFixed(2) : '', target);
  save({ work, ours, unit, peer, floor, theirs, met, chart });
}
