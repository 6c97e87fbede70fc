import { fileURLToPath } from 'node:url';
import { build, type Platform } from 'esbuild';
import { expect, test } from 'vitest';
import { runModule, serveRoute } from './routes.js';

async function bundle(contents: string, platform: Platform): Promise<string> {
  const resolveDir = fileURLToPath(new URL('../../..', import.meta.url));
  const options = { bundle: true, minify: true, format: 'esm', platform, write: false } as const;
  return (await build({ stdin: { contents, resolveDir }, ...options })).outputFiles[0].text;
}

test('a bundle for browsers holds nothing of the dispatcher or of Node', async () => {
  const everything = "export * from 'surefetch';";
  const [forNode, forBrowsers] = await Promise.all([
    bundle(everything, 'node'),
    bundle(everything, 'browser'),
  ]);
  for (const mark of ['globalDispatcher', 'onResponseStart', 'getBuiltinModule', '"node:']) {
    expect(forNode).toContain(mark);
    expect(forBrowsers).not.toContain(mark);
  }
});

test('a minified bundle for Node goes straight to the dispatcher', async () => {
  const { url } = await serveRoute();
  const program = `import { createClient } from 'surefetch'; console.log(JSON.stringify(await createClient().get('${url}')));`;
  expect(await runModule(await bundle(program, 'node'))).toBe('dispatcher');
});

test('require and import give one copy, which subscribes to nothing until it calls', async () => {
  const facts = await runModule(
    `import { hasSubscribers } from 'node:diagnostics_channel';
     import { createRequire } from 'node:module';
     import { createClient } from 'surefetch';
     const required = createRequire(process.cwd() + '/')('surefetch');
     const api = createClient();
     const before = hasSubscribers('undici:client:sendHeaders');
     const route = await api.get('${(await serveRoute()).url}');
     console.log(JSON.stringify([required.createClient === createClient, before, route]));`,
  );
  expect(facts).toEqual([true, false, 'dispatcher']);
});
