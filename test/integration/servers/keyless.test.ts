import { once } from 'node:events';
import express, { errorHandler, json, rest } from '@feathersjs/express';
import { feathers } from '@feathersjs/feathers';
import { MemoryService } from '@feathersjs/memory';
import { createClient } from 'surefetch';
import { expect, onTestFinished, test } from 'vitest';
import { FAULTS, startFaultProxy } from '../../support/fault-proxy.js';

// Feathers knows nothing of idempotency keys: each POST that reaches it makes a record.

const REFERENCES = Array.from({ length: 200 }, (_, index) => `issue-${index}`);

async function startFeathers() {
  const app = express(feathers()).use(json()).configure(rest());
  app.use('issues', new MemoryService()).use(errorHandler({ logger: false }));
  const server = await app.listen(0, '127.0.0.1');
  if (!server.listening) await once(server, 'listening');
  const proxy = await startFaultProxy({
    target: `http://127.0.0.1:${server.address().port}`,
    rate: 0.3,
    faults: [...FAULTS, 'late-request'],
    lateMs: 300,
  });
  onTestFinished(async () => {
    await proxy.close();
    await app.teardown();
  });
  const records = () => proxy.idle().then(() => app.service('issues').find());
  return { proxy, records };
}

function connect(baseUrl: string, within: number) {
  const api = createClient({
    baseUrl,
    timeout: 2000,
    retry: { limit: 12, baseDelay: 10, maxDelay: 500 },
    reconcile: {
      within,
      async check({ body: { reference }, signal }) {
        if (!reference) return { outcome: 'unknown' };
        const rows = await api.get('issues', { query: { reference }, signal });
        const found = rows.find((row) => row.reference === reference);
        return found ? { outcome: 'applied', data: found } : { outcome: 'not-applied' };
      },
    },
  });
  return api;
}

test('200 creates through every fault are each there once, and each call gets its own record', async () => {
  const { proxy, records } = await startFeathers();
  const api = connect(proxy.url, 3000);
  const results = await Promise.all(
    REFERENCES.map((reference) => api.request('POST', 'issues', { json: { reference } })),
  );

  const made = await records();
  expect(made.map(({ reference }) => reference).sort()).toEqual([...REFERENCES].sort());
  expect(results.map(({ data }) => data)).toEqual(
    REFERENCES.map((reference) => made.find((record) => record.reference === reference)),
  );
  const met = proxy.log.filter(({ method, fault }) => method === 'POST' && fault).map(({ fault }) => fault);
  expect(new Set(met)).toEqual(new Set([...FAULTS, 'late-request']));
});

test('a within that is shorter than a late request makes the record twice', async () => {
  const { proxy, records } = await startFeathers();
  proxy.set({ rate: 0, lateMs: 3000 });
  proxy.play('late-request');
  await connect(proxy.url, 0).post('issues', { json: { reference: 'twice' } });

  expect(await records()).toMatchObject([{ reference: 'twice' }, { reference: 'twice' }]);
});
