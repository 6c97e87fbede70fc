import { createHash, randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { storeContract } from '../../stores/contract.js';
import { useBackend } from './backend.js';
import { useProject } from './project.js';

/** Defines the tests of `sqliteStore` on one runtime's driver. */
export function testSqlite(runtime, driver: string) {
  const project = useProject();
  const newBackend = useBackend();

  /** The result runs each scenario in a new process, all on one new file. */
  function onNewFile(input) {
    const file = `${randomUUID()}.db`;
    return (scenario) => runtime(project, scenario, { driver, file, ...input });
  }

  test('passes the store contract', async () => {
    const names = storeContract.map(({ name }) => name);
    const { result } = await onNewFile({ names })('contract');
    expect(result).toEqual(Object.fromEntries(names.map((name) => [name, 'passed'])));
  });

  test('a process killed mid-payment replays from its intent', async () => {
    const { proxy, options, applied } = await newBackend();
    const run = onNewFile({ options });
    const { played } = proxy.play('stall');
    const doomed = run('pay');
    await Promise.race([played, doomed]);
    doomed.child.kill('SIGKILL');
    await expect(doomed).rejects.toMatchObject({ signal: 'SIGKILL' });

    expect((await run('pay')).result).toMatchObject({ status: 201, replayed: true });
    expect(await applied()).toEqual(['A']);
  });

  test('processes that race for an intent on a new file charge once', async () => {
    const { options, applied } = await newBackend();
    const run = onNewFile({ options });
    const runs = await Promise.all(Array.from({ length: 4 }, () => run('pay')));

    expect(runs.map(({ result }) => result.replayed).sort()).toEqual([false, true, true, true]);
    expect(await applied()).toEqual(['A']);
  });

  test('another process delivers the outbox in order, less the entry that was rolled back', async () => {
    const { db, tenant, options, applied } = await newBackend();
    const run = onNewFile({ options });
    expect((await run('enqueue')).result).toHaveLength(3);
    expect((await run('flush')).result).toEqual({ delivered: 3, pending: 0, parked: 0 });

    expect(await applied()).toEqual(['first', 'scan', 'COMMIT']);
    const { rows } = await db.query('select sha256 from receipts where tenant = $1', [tenant]);
    expect(rows).toEqual([
      {
        sha256: createHash('sha256')
          .update(Uint8Array.of(0, 255, 10))
          .digest('hex'),
      },
    ]);
  });
}
