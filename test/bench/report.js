import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, type } from 'node:os';

const PAGE = new URL('../../docs/benchmarks.md', import.meta.url);

export function format(value) {
  return value.toLocaleString(
    'en-US',
    value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}

export const atMost = (limit) => ({ text: `at most ${format(limit)}`, holds: (value) => value <= limit });
export const atLeast = (limit) => ({ text: `at least ${format(limit)}`, holds: (value) => value >= limit });
export const under = (limit) => ({ text: `under ${format(limit)}`, holds: (value) => value < limit });

/** A row that holds `value / base` against a target. */
export function ratio(what, value, base, unit, target) {
  return { ...figure(what, value / base, '×', target), basis: `${format(value)} / ${format(base)} ${unit}` };
}

/** A row that holds an amount against a target. */
export function figure(what, value, unit, { text, holds }) {
  return {
    what,
    basis: '',
    result: `${format(value)} ${unit}`,
    target: `${text} ${unit}`,
    met: holds(value),
  };
}

/** The figures alone, as the docs show them. */
export function figuresTable(rows) {
  return table([
    ['What', 'Measured', 'Result'],
    ...rows.map(({ what, basis, result }) => [what, basis, result]),
  ]);
}

export function verdictsTable(rows) {
  return table([
    ['What', 'Measured', 'Result', 'Target', 'Verdict'],
    ...rows.map(({ what, basis, result, target, met }) => [
      what,
      basis,
      result,
      target,
      met ? 'met' : 'missed',
    ]),
  ]);
}

/** Markdown, padded so that it reads in a terminal too. */
export function table([head, ...body]) {
  const widths = head.map((_, column) => Math.max(...[head, ...body].map((row) => row[column].length)));
  const line = (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  return [head, widths.map((width) => '-'.repeat(width)), ...body].map(line).join('\n');
}

export function describeMachine() {
  const processor = `${availableParallelism()} cores of ${cpus()[0].model.trim()}`;
  return `Node ${process.versions.node} on ${type()}, ${processor}`;
}

export function versionOf(name) {
  // undici is among the root package's own tools.
  const folder = name === 'undici' ? '../../node_modules' : 'node_modules';
  return JSON.parse(readFileSync(new URL(`${folder}/${name}/package.json`, import.meta.url), 'utf8')).version;
}

/** The docs keep only the figures that bear on choosing a client. */
export const isInDocs = (name) => readFileSync(PAGE, 'utf8').includes(`<!-- ${name} -->`);

/** Replaces what stands between a pair of markers in the docs, so that no figure is copied by hand. */
export function writeToDocs(name, markdown) {
  const [open, close] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
  const page = readFileSync(PAGE, 'utf8');
  const [start, end] = [page.indexOf(open), page.indexOf(close)];
  if (start < 0 || end < start) throw new Error(`docs/benchmarks.md needs ${open} and ${close}.`);
  writeFileSync(PAGE, `${page.slice(0, start)}${open}\n\n${markdown}\n\n${page.slice(end)}`);
}
