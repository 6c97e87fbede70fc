// npm run bench:faults [-- --write]
import { parseArgs } from 'node:util';
import { buildPackage, runJob } from '../processes.js';
import { table, versionOf, writeToDocs } from '../report.js';
import { CLIENTS } from './clients.js';
import { playRateLimits } from './rate-limits.js';
import { SCENARIOS } from './scenarios.js';

const { write } = parseArgs({ options: { write: { type: 'boolean' } } }).values;
await buildPackage();

const names = Object.keys(CLIENTS);
const [, ...peers] = names;
const playRound = (busy) =>
  Promise.all(names.map((name) => runJob(new URL('play.js', import.meta.url), 'default', { name, busy })));
const rounds = [await playRound(false), await playRound(true)];
const played = names.map((_, index) =>
  rounds.flatMap((round) => round[index]).sort((a, b) => a.number - b.number),
);
const results = Object.fromEntries(names.map((name, index) => [name, played[index]]));

const cell = ({ safe, saw }) => `${safe ? '✓' : '✗'} ${saw}`;
const count = (test) => names.map((name) => `**${results[name].filter(test).length}**`);
const versions = peers
  .flatMap((name) => CLIENTS[name].packages ?? name)
  .map((name) => `${name} ${versionOf(name)}`);

const outcomes = table([
  ['', 'Scenario', 'Safe means', ...names],
  ...SCENARIOS.map(([title, rule], index) => [
    `${index + 1}`,
    title,
    rule,
    ...played.map((all) => cell(all[index])),
  ]),
  ['', `**Safe, of ${SCENARIOS.length}**`, '', ...count(({ safe }) => safe)],
  ['', '**With the remedies below**', '', ...count(({ safe, remedy }) => safe || remedy?.safe)],
]);
const remedies = table([
  ['Client', 'Scenario', 'Remedy', 'Then'],
  ...peers.flatMap((name) =>
    results[name].flatMap(({ remedy }, index) =>
      remedy ? [[name, `${index + 1}`, remedy.option, cell(remedy)]] : [],
    ),
  ),
]);
const report = `${outcomes}\n\nOn Node ${process.versions.node}, with ${versions.join(', ')}.\n\n${remedies}`;

console.log(report);
console.log(
  '\nThe scenarios and what counts as safe are our choice. docs/benchmarks.md has the settings and caveats.',
);
if (write) writeToDocs('faults', report);

const limits = await playRateLimits();
console.log(`\n${limits.report}`);
if (write) writeToDocs('rate-limits', limits.report);
process.exitCode = limits.passed && results.surefetch.every(({ safe }) => safe) ? 0 : 1;
