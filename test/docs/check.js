// Holds the manual against the package: its examples, recipes, links, index of exports and pages' length.
import { checkExamples } from './examples.js';
import { checkExportIndex } from './export-index.js';
import { checkLengths } from './lengths.js';
import { checkLinks } from './links.js';
import { readPages } from './manual.js';
import { checkRecipes } from './recipes.js';

const pages = readPages();
const problems = [
  ...checkLinks(pages),
  ...checkLengths(pages.filter(({ name }) => name !== 'CHANGELOG.md')),
  ...checkRecipes(pages),
  ...checkExportIndex(pages),
  ...checkExamples(pages),
];

console.log(
  problems.join('\n') ||
    `In ${pages.length} pages, the examples compile, the links lead somewhere and every export is indexed.`,
);
process.exitCode = problems.length > 0 ? 1 : 0;
