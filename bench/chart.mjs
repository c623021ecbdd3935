// node bench/chart.mjs [FILE]. Draws the rows that the suites last saved, by default into docs/performance.svg.
import { writeFileSync } from 'node:fs';
import { pathTo } from './lib/processes.mjs';
import { number, savedRows } from './lib/report.mjs';

const SUITES = ['calls', 'sizes', 'rest', 'relay', 'services', 'sql', 'local', 'jvm'];
const [COLUMN, GAP, LABEL, BAR, LINE] = [410, 20, 168, 170, 19];
// A page's theme need not be the system's, so each colour suits both white and near black.
const STYLE = `text{font:12px system-ui,sans-serif;fill:#747c87}.title{font-weight:700;font-size:13px}
.label{text-anchor:end}.ours rect,.ours text{fill:#2f78e6}.ours text{font-weight:700}
.peer rect{fill:#8c949e}.floor rect{fill:none;stroke:#8c949e}`;
const DIRECTIONS = { '/s': 'calls a second', ' ms': 'ms, less is better' };

const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const text = (x, y, content, kind) => `<text x="${x}" y="${y}"${kind ? ` class="${kind}"` : ''}>${content}</text>`;

function panelsOf(rows) {
  const titles = new Set(rows.map(({ chart }) => chart).filter(Boolean));
  return [...titles].map((title) => {
    const own = rows.filter(({ chart }) => chart === title);
    const others = (kind) =>
      own.filter((row) => row[kind]).map((row) => ({ kind, name: row[kind], value: row.theirs }));
    const bars = [{ kind: 'ours', name: 'Toolyard', value: own[0].ours }, ...others('peer'), ...others('floor')];
    return { title, unit: own[0].unit, bars };
  });
}

function drawPanel({ title, unit, bars }, x, y) {
  const most = Math.max(...bars.map(({ value }) => value));
  const drawn = bars.map(({ kind, name, value }, index) => {
    const [baseline, width] = [y + (index + 1) * LINE, Math.max(1, Math.round((value / most) * BAR))];
    const bar = `<rect x="${x + LABEL + 8}" y="${baseline - 10}" width="${width}" height="12" rx="2"/>`;
    const figure = text(x + LABEL + 14 + width, baseline, number(value));
    return `<g class="${kind}">${text(x + LABEL, baseline, escaped(name), 'label')}${bar}${figure}</g>`;
  });
  return [text(x, y, `<tspan class="title">${escaped(title)}</tspan> · ${DIRECTIONS[unit]}`), ...drawn].join('\n');
}

const panels = panelsOf(SUITES.flatMap(savedRows));
if (panels.length === 0) throw new Error('There is nothing to draw. Run `npm run bench` first.');

const parts = [];
let y = 18;
for (let index = 0; index < panels.length; index += 2) {
  const pair = panels.slice(index, index + 2);
  parts.push(...pair.map((panel, column) => drawPanel(panel, 4 + column * (COLUMN + GAP), y)));
  y += (Math.max(...pair.map(({ bars }) => bars.length)) + 2) * LINE;
}
parts.push(
  text(4, y, 'An outlined bar is a floor: the least code that can do the work. Each group has its own scale.'),
);

const [width, height] = [2 * COLUMN + GAP, y + 8];
const file = process.argv[2] ?? pathTo('../docs/performance.svg');
writeFileSync(
  file,
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">
<title>Toolyard beside its peers and the floors</title>
<style>${STYLE}</style>
${parts.join('\n')}
</svg>
`,
);
console.log(`Drew ${panels.length} comparisons in ${file}.`);
