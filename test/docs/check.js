// Holds the manual against the package: its examples, its links, its index of exports and its pages' length.
import { checkExamples } from './examples.js';
import { checkExportIndex } from './export-index.js';
import { checkLengths } from './lengths.js';
import { checkLinks } from './links.js';
import { readPages } from './manual.js';

const pages = readPages();
const problems = [
  ...checkLinks(pages),
  ...checkLengths(pages),
  ...checkExportIndex(pages),
  ...checkExamples(pages),
];

console.log(
  problems.join('\n') ||
    `In ${pages.length} pages, the examples compile, the links lead somewhere and every export is indexed.`,
);
process.exitCode = problems.length > 0 ? 1 : 0;
