import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { temporaryFile } from '../../features/keys/fixtures.js';
import { spawnApi } from '../../support/reference-api/index.js';
import { startPostgres } from '../../support/services.js';
import { SOAK } from '../../support/soak.js';
import { spawnPayer } from './spawn-payer.js';

const ROUNDS = 40 * SOAK;

let postgres: Awaited<ReturnType<typeof startPostgres>>;
let server: Awaited<ReturnType<typeof spawnApi>>;

beforeAll(async () => {
  postgres = await startPostgres();
  server = await spawnApi({ databaseUrl: await postgres.createDatabase() });
});

afterAll(async () => {
  await server?.close();
  await postgres?.stop();
});

// The rounds take each stretch in turn, and draw a moment in it. The payer waits at the stretch's end, so that a late kill on
// a busy machine still lands in it, and the whole payment is covered at any speed.
const STRETCHES = [
  { name: 'before the send', from: 'start', to: 'send' },
  { name: 'in flight', from: 'send', to: 'answer' },
  { name: 'after the answer', from: 'answer', to: 'end' },
];

const draws = fc
  .sample(fc.noBias(fc.nat(999)), { seed: 1, numRuns: ROUNDS })
  .map((permille, round) => [STRETCHES[round % STRETCHES.length], permille] as const);

/** Timers are too coarse: a stretch may be shorter than a millisecond. */
const block = (ms: number) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

/** Kills a payment and reruns it in a new process, which then makes the next round's payment. */
async function crashAndRerun(tenant: string, storage: object, rounds: typeof draws) {
  const spawn = () => spawnPayer({ baseUrl: `${server.url}/v1`, tenant, ...storage });
  const spansMs = new Map(STRETCHES.map((stretch) => [stretch, 4]));
  const reruns = [];
  let payer = await spawn();
  for (const [round, [stretch, permille]] of rounds.entries()) {
    const successor = await spawn();
    const order = { reference: `invoice-${round}`, options: { intent: `pay:${round}` } };
    payer.pay({ ...order, stopAt: stretch.to });
    await payer.reaches(stretch.from);
    block((spansMs.get(stretch) * permille) / 1000);
    const { signal, last } = await payer.kill();
    expect(signal).toBe('SIGKILL');
    // The span of the delays follows the time that this stretch takes here.
    const atEnd = last === stretch.to;
    spansMs.set(stretch, spansMs.get(stretch) * (atEnd ? 0.8 : 1.1));

    payer = successor;
    payer.pay(order);
    reruns.push({
      ...(await payer.reaches('end')),
      reference: order.reference,
      stretch: stretch.name,
      atEnd,
    });
  }
  const { rows } = await server.db.query(
    'select id, reference from payments where tenant = $1 order by arrival',
    [tenant],
  );
  return { reruns, rows };
}

function printSpread(name: string, reruns) {
  const kinds = reruns.map(
    ({ stretch, found = 'none', replayed }) =>
      `${stretch}: intent ${found}, rerun ${replayed ? 'replayed' : 'charged'}`,
  );
  const lines = [...new Set(kinds)]
    .sort()
    .map((kind) => `${kinds.filter((each) => each === kind).length}\t${kind}`);
  const midway = reruns.filter(({ atEnd }) => !atEnd).length;
  console.log(
    [`${name}: ${midway} of ${reruns.length} kills came before the end of their stretch`, ...lines].join(
      '\n',
    ),
  );
}

test.each([
  ['SQLite', () => ({ sqliteFile: temporaryFile('intents.db') })],
  ['Postgres', async () => ({ postgresUrl: await postgres.createDatabase() })],
])(
  `on %s, ${ROUNDS} payments that are killed and rerun are each made once`,
  { timeout: 900_000 },
  async (name, storage) => {
    const { reruns, rows } = await crashAndRerun(name, await storage(), draws);
    printSpread(name, reruns);

    expect(rows).toEqual(reruns.map(({ id, reference }) => ({ id, reference })));
    const killed = (stretch: string) => reruns.filter((rerun) => rerun.stretch === stretch);
    for (const { name } of STRETCHES) expect(killed(name).length).toBeGreaterThan(ROUNDS / 4);
    expect(killed('before the send').filter(({ replayed }) => replayed)).toEqual([]);
    expect(killed('in flight').filter(({ found }) => found !== 'pending')).toEqual([]);
    expect(killed('after the answer').filter(({ replayed }) => !replayed)).toEqual([]);
  },
);

test('with a store that dies with the process, the same kills charge twice', async () => {
  const late = draws.filter(([stretch]) => stretch.from === 'answer').slice(0, 3);
  expect((await crashAndRerun('memory', {}, late)).rows).toHaveLength(6);
});
