// Checks the manual against the package: its examples, recipes, links and index of exports.
import { checkExamples } from './examples.js';
import { checkExportIndex } from './export-index.js';
import { checkLinks } from './links.js';
import { readPages } from './manual.js';
import { checkRecipes } from './recipes.js';

const pages = readPages();
const problems = [
  ...checkLinks(pages),
  ...checkRecipes(pages),
  ...checkExportIndex(pages),
  ...checkExamples(pages),
];

console.log(
  problems.join('\n') ||
    `In ${pages.length} pages, the examples compile, the links lead somewhere and every export is indexed.`,
);
process.exitCode = problems.length > 0 ? 1 : 0;
