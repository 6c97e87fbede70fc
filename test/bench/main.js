// npm run bench [-- [--quick] [section...]]
import { readdirSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import { buildPackage, startJob } from './processes.js';
import { describeMachine, figuresTable, isInDocs, verdictsTable, writeToDocs } from './report.js';

const SECTIONS = readdirSync(new URL('sections', import.meta.url)).map((file) => basename(file, '.js'));

const { values, positionals } = parseArgs({
  options: { quick: { type: 'boolean' } },
  allowPositionals: true,
});
const { quick = false } = values;
const unknown = positionals.find((name) => !SECTIONS.includes(name));
if (unknown) {
  console.error(`There is no section "${unknown}". Choose from: ${SECTIONS.join(', ')}.`);
  process.exit(2);
}

// An exit, unlike a signal, stops PostgreSQL and removes the temporary folders.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

await buildPackage();
console.log(describeMachine());
if (quick) console.log('A quick run only shows that the benchmark works. Its figures mean nothing.');

const server = startJob(new URL('server.js', import.meta.url), 'default', undefined, { stay: true });
const url = await server.result;
const all = [];
try {
  for (const name of positionals.length > 0 ? positionals : SECTIONS) {
    const startedAt = Date.now();
    const section = await import(`./sections/${name}.js`);
    const { rows, note, chart } = await section.default({ url, quick });
    const report = (tabulate) => [tabulate(rows), note].filter(Boolean).join('\n\n');
    console.log(`\n${name} (${Math.round((Date.now() - startedAt) / 1000)} s)\n\n${report(verdictsTable)}`);
    all.push(...rows);
    if (quick || !isInDocs(name)) continue;
    writeToDocs(name, `${report(figuresTable)}\n\n<sub>${describeMachine()}</sub>`);
    if (chart) writeFileSync(new URL('../../docs/benchmarks.svg', import.meta.url), chart);
  }
} finally {
  await server.kill();
}

const met = all.filter((row) => row.met).length;
console.log(`\n${met} of ${all.length} targets met.`);
process.exitCode = quick || met === all.length ? 0 : 1;
