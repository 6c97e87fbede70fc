import { postgresStore } from 'surefetch/postgres';
import { expect, test } from 'vitest';
import { begin, ISOLATION_LEVELS, isolatedAs, openPool, usePostgres } from '../../stores/postgres-backend.js';
import { HOUR, queueOf } from '../../stores/samples.js';

const postgres = usePostgres();

const WRITERS = 6;
const ROUNDS = 120;
const range = (length: number) => Array.from({ length }, (_, index) => index);

const cases = ISOLATION_LEVELS.flatMap((level) => [1, 3].map((lanes) => [lanes, level] as const));

test.each(cases)(
  '%i lanes survive rival adds, transactions, discards and deliveries under %s',
  async (lanes, level) => {
    const url = await postgres.createDatabase();
    const pool = openPool(url, { ...isolatedAs(level), max: 20 });
    // Under serializable the application's own transactions would fail now and then, which is not our subject.
    const application = openPool(url, isolatedAs(level.replace('serializable', 'repeatable read')));
    const queue = queueOf(postgresStore(pool));
    const added: string[] = [];
    const discarded = new Set<string>();
    const claimed: string[] = [];
    const inFlight = new Map<string, string>();
    let writing = true;

    async function write(writer: number) {
      const lane = `${writer % lanes}`;
      const discards = [];
      for (const round of range(ROUNDS)) {
        const id = `${writer}:${round}`;
        if ((round + writer) % 3 === 0) {
          const { client, commit, rollBack } = await begin(application);
          await queue.add(id, { lane }, client);
          await (round % 4 === 0 ? rollBack() : commit());
          if (round % 4 === 0) continue;
        } else {
          await queue.add(id, { lane });
        }
        added.push(id);
        if (round % 5 === 0) {
          discarded.add(id);
          discards.push(queue.remove(id));
        }
      }
      await Promise.all(discards);
    }

    async function deliver(worker: number) {
      for (let last = false, turn = 0; !last; turn++) {
        last = !writing;
        const token = `${worker}:${turn}`;
        for (const { id, lane } of (await queue.claim({ token, limit: 2 })).entries) {
          last = false;
          claimed.push(id);
          if (discarded.has(id)) continue;
          // A discard may free a lane whose front is still being sent.
          const ahead = inFlight.get(lane);
          expect(ahead === undefined || discarded.has(ahead)).toBe(true);
          inFlight.set(lane, id);
          await queue.now();
          if (inFlight.get(lane) === id) inFlight.delete(lane);
          await queue.remove(id, token);
        }
      }
    }

    const written = Promise.all(range(WRITERS).map(write)).finally(() => (writing = false));
    await Promise.all([written, ...range(3).map(deliver)]);

    expect(await queue.list()).toEqual([]);
    expect(claimed.filter((id) => !added.includes(id))).toEqual([]);
    for (const writer of range(WRITERS)) {
      const kept = (ids: string[]) => ids.filter((id) => id.startsWith(`${writer}:`) && !discarded.has(id));
      expect(kept(claimed)).toEqual(kept(added));
    }
    expect((await pool.query('SELECT * FROM surefetch_lanes')).rows).toEqual([]);
  },
);

test.each(ISOLATION_LEVELS)(
  'discarding most of a lane at once leaves the rest in order under %s',
  async (level) => {
    const queue = queueOf((await postgres.backend(isolatedAs(level)))());
    const ids = range(100).map(String);
    await queue.addAll(ids, 'lane');
    expect(await Promise.all(ids.slice(0, 98).map((id) => queue.remove(id)))).not.toContain(false);
    expect(await queue.claimIds()).toEqual(['98']);
  },
);

test('an arrival that is not due yet keeps its turn, and so does one that is updated', async () => {
  const pool = openPool(await postgres.createDatabase());
  const queue = queueOf(postgresStore(pool));
  const notBefore = (await queue.now()) + HOUR;
  const { client, commit } = await begin(pool);
  await queue.add('first', { lane: 'lane', notBefore }, client);
  await queue.add('second', { lane: 'lane', notBefore }, client);
  await queue.add('alone', { notBefore }, client);
  await commit();
  expect(await queue.claimIds()).toEqual([]);

  expect(await queue.update('second', 'added', { record: 'new' })).toBe(true);
  expect(await queue.claimIds()).toEqual(['first']);
  expect(await queue.get('second')).toMatchObject({ record: 'new', dueAt: null });
  await queue.remove('first');
  expect(await queue.claimIds()).toEqual(['second']);
});
