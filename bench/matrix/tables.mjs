import { number, printCells, save } from '../lib/report.mjs';
import { features } from './features.mjs';
import { interfaces } from './interfaces.mjs';

const MOST_GROWTH = 12;

export const sizes = {
  small: { title: 'A small input', amountOf: ({ amounts }) => amounts[0] },
  usual: { title: 'A usual input', amountOf: ({ amounts }) => amounts[1] },
  tenfold: { title: 'Ten times the usual', amountOf: ({ amounts }) => amounts[1] * 10 },
};

const nameOf = (cell) => `${cell.feature},${cell.interface},${cell.size}`;

function shown(cell) {
  if (!cell) return '';
  if (cell.error) return '**wrong**';
  return cell.milliseconds.toLocaleString('en-US', { maximumSignificantDigits: cell.milliseconds < 1 ? 2 : 3 });
}

/** `chosen` has the names of the features, interfaces and sizes that were run. */
export function printTables(cells, chosen) {
  for (const size of chosen.sizes) {
    console.log(`\n### ${sizes[size].title}: milliseconds a call\n`);
    printCells('feature', 'size', ...chosen.interfaces.map((name) => interfaces[name].title), 'peak MB');
    console.log(`|---|---|${'--:|'.repeat(chosen.interfaces.length + 1)}`);
    for (const name of chosen.features) {
      const [feature, own] = [features[name], cells.filter((cell) => cell.feature === name && cell.size === size)];
      const times = chosen.interfaces.map((column) => shown(own.find((cell) => cell.interface === column)));
      const peak = Math.max(0, ...own.map(({ megabytes }) => megabytes ?? 0));
      const amount = `${feature.unit}: ${number(sizes[size].amountOf(feature))}`;
      printCells(feature.title, amount, ...times, peak ? Math.round(peak) : '');
    }
  }
  console.log();
  for (const empty of new Set(chosen.features.map((name) => features[name].empty).filter(Boolean))) {
    const rows = chosen.features.filter((name) => features[name].empty === empty);
    console.log(`Empty: ${rows.join(', ')} on ${empty.on.join(', ')}, because ${empty.why}.`);
  }
}

/** Each cell is named as BENCH_ONLY expects, so that it can be run again alone. */
export function printFindings(cells) {
  const growths = [];
  for (const cell of cells) {
    const usual = cell.size === 'tenfold' && cells.find((each) => nameOf(each) === nameOf({ ...cell, size: 'usual' }));
    const growth = cell.milliseconds / usual?.milliseconds;
    const met = !(growth > MOST_GROWTH);
    if (growth) growths.push({ met, text: `${cell.feature},${cell.interface} ${growth.toFixed(1)} ×` });
    if (cell.error) console.log(`Wrong: ${nameOf(cell)}: ${cell.error.slice(0, 500)}`);
    save({ work: `the growth of ${nameOf(cell)}`, ...cell, growth, met });
  }
  const steep = growths.filter(({ met }) => !met).map(({ text }) => text);
  if (growths.length > 0)
    console.log(`Over ${MOST_GROWTH} × the time for 10 × the input: ${steep.join('; ') || 'none'}.`);
  const [most] = cells.filter(({ megabytes }) => megabytes).sort((a, b) => b.megabytes - a.megabytes);
  if (most) console.log(`Peak memory: ${Math.round(most.megabytes)} MB, by the end of ${nameOf(most)}.`);
}
