import { expect, test } from 'vitest';
import { useStage } from './stage.js';

const setStage = useStage();

/** The points in the app's own callbacks at which it can be made to hang, and the requests at which it can. */
const STEPS = [
  'the record is on the wire',
  "the record's id is not yet saved",
  "the record's id is saved",
  "the photo's ref is being resolved",
  'the photo is on the wire',
  'the photo is delivered',
];

/** Opens an app that keeps the server's ids, and that stops for good at `hangAt`. */
async function openApp(stage, hangAt?: string) {
  const tab = await stage.openTab();
  await tab.evaluate(async (hangAt) => {
    const ids = await caches.open('ids');
    const pass = (step) =>
      step === hangAt &&
      new Promise(() => {
        window.hangs = true;
      });
    window.outbox = createOutbox(api, {
      async onDelivered({ id, data }) {
        if (id === 'photo') return pass('the photo is delivered');
        await pass("the record's id is not yet saved");
        await ids.put(`/${id}`, Response.json(data.id));
        await pass("the record's id is saved");
      },
      async resolve(id) {
        await pass("the photo's ref is being resolved");
        return (await ids.match(`/${id}`))?.json();
      },
    });
  }, hangAt);
  return tab;
}

const addRecord = (tab) =>
  tab.evaluate(() => outbox.add('POST', 'payments', { id: 'record', lane: 'a', json: payment('record') }));

const addPhoto = (tab) =>
  tab.evaluate(() => {
    const body = new FormData();
    body.set('reference', 'photo');
    body.set('file', new File([new Uint8Array(200_000).fill(7)], 'photo.jpg'));
    return outbox.add('POST', 'receipts', { id: 'photo', lane: 'a', query: { of: later('record') }, body });
  });

/** Runs the outbox in a new tab as far as `step`, and closes the tab there. */
async function closeAt(stage, step: string) {
  const tab = await openApp(stage, step);
  const path = { 'the record is on the wire': '/v1/payments', 'the photo is on the wire': '/v1/receipts' }[
    step
  ];
  const committed = new Promise<() => void>((resolve) => {
    stage.hooks.afterCommit = (write) =>
      write.path === path && new Promise<void>((answer) => resolve(answer));
  });
  await tab.evaluate(() => outbox.start());
  if (!path) await tab.waitForFunction(() => window.hangs, undefined, { polling: 50 });
  const answer = path && (await committed);
  await tab.close();
  answer?.();
}

async function expectOneOfEach(stage) {
  const tab = await openApp(stage);
  await tab.evaluate(() => outbox.start());
  await expect.poll(() => tab.evaluate(() => outbox.list()), { timeout: 30_000 }).toEqual([]);

  expect(await stage.applied()).toEqual(['record', 'photo']);
  const { rows } = await stage.db.query(
    'select payments.id, size from payments join receipts using (tenant) where tenant = $1',
    [stage.tenant],
  );
  expect(rows).toMatchObject([{ size: 200_000 }]);
  expect([...new Set(stage.posts().map(({ path }) => path))]).toEqual([
    '/v1/payments',
    `/v1/receipts?of=${rows[0].id}`,
  ]);
}

test.each(STEPS)(
  'a record and its photo arrive once each, in order, if the tab closes when %s',
  async (step) => {
    const stage = await setStage();
    const tab = await openApp(stage);
    await addRecord(tab);
    await addPhoto(tab);
    await tab.close();
    await closeAt(stage, step);
    await expectOneOfEach(stage);
  },
);

test('and so they do if a tab closes after each add and at every step', async () => {
  const stage = await setStage();
  for (const add of [addRecord, addPhoto]) {
    const tab = await openApp(stage);
    await add(tab);
    await tab.close();
  }
  for (const step of STEPS) await closeAt(stage, step);
  await expectOneOfEach(stage);
});
