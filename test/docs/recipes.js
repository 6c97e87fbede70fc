import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { linksOf } from './links.js';
import { root } from './manual.js';

const RECIPES = 'docs/examples/recipes';

/** The manual links to each recipe, or prints it exactly as the tests run it. */
export function checkRecipes(pages) {
  const linked = pages.flatMap(linksOf).map(({ target }) => target);
  return readdirSync(join(root, RECIPES)).flatMap((name) => {
    const path = join(root, RECIPES, name);
    const block = `\`\`\`ts\n${readFileSync(path, 'utf8')}\`\`\``;
    const isShown = linked.includes(path) || pages.some(({ text }) => text.includes(block));
    return isShown ? [] : [`No page links to ${RECIPES}/${name}, or prints it as it is.`];
  });
}
