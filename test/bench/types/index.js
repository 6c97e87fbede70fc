import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import openapiTypes, { astToString } from 'openapi-typescript';
import { emitDeclarations } from '../../public/types/declarations.js';
import { createCalls, createSpec } from './project.js';

const here = fileURLToPath(new URL('.', import.meta.url));
const run = promisify(execFile);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The median milliseconds to type-check the same calls with surefetch and with openapi-fetch. */
export default async function measureTypes({ quick = false } = {}) {
  const [operations, calls, rounds] = quick ? [100, 10, 1] : [1000, 50, 7];
  // Beside the peers, so that openapi-fetch resolves, and out of git's sight.
  const folder = await mkdtemp(join(here, '../node_modules/.types-'));
  const times = { ours: [], peer: [] };
  const clients = Object.keys(times);
  try {
    emitDeclarations(join(folder, 'package'));
    await writeFile(join(folder, 'package.json'), '{ "type": "module" }');
    await writeFile(join(folder, 'api.d.ts'), astToString(await openapiTypes(createSpec(operations))));
    for (const client of clients) {
      await writeFile(join(folder, `${client}.ts`), createCalls(client, calls, operations));
    }
    for (let round = 0; round < rounds; round++) {
      for (const client of round % 2 ? clients.toReversed() : clients) {
        const files = [join(folder, `${client}.ts`), join(folder, 'package/public/index.d.ts')];
        const { stdout } = await run(process.execPath, [join(here, 'check.js'), ...files]);
        times[client].push(Number(stdout));
      }
    }
  } finally {
    await rm(folder, { recursive: true });
  }
  return { ours: median(times.ours), peer: median(times.peer) };
}
