// The one test that Jest and vitest are given to run.
import { writeFileSync } from 'node:fs';
import { everyday } from './everyday.js';

test('everyday calls', async () => {
  writeFileSync('results.json', JSON.stringify(await everyday(JSON.parse(process.env.OPTIONS))));
}, 60_000);
