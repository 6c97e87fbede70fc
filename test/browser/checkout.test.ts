import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { useBrowser } from './browser.js';

const newProfile = useBrowser();
let server: ReturnType<typeof spawn>;
let url: string;

beforeAll(async () => {
  server = spawn(process.execPath, ['docs/examples/checkout/server.js'], {
    env: { ...process.env, PORT: '0' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [line] = await once(createInterface(server.stdout), 'line');
  [url] = line.match(/http\S+/);
});
afterAll(() => void server.kill());

async function openCheckout() {
  const page = await (await newProfile()).newPage();
  await page.goto(url);
  await page.locator('#orders tr').first().waitFor();
  return page;
}

const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const texts = (page: Page, selector: string) => page.locator(selector).allTextContents();
const shown = (page: Page, selector: string) => expect.poll(() => texts(page, selector), { timeout: 60_000 });

/** Pays, and gives what the page shows once the call is over. */
async function pay(page: Page) {
  await press(page, 'Pay');
  await page.locator('#ledger').waitFor();
  const [outcome, key, ledger] = await texts(page, '#outcome, #key, #ledger');
  return { outcome, key, ledger, attempts: await texts(page, '#attempts li') };
}

/** Gives the reference of a new order, paid while offline. */
async function queue(page: Page, amount: string) {
  await press(page, 'New order');
  await shown(page, '#outcome').toEqual(['unpaid']);
  await page.getByLabel('Amount').fill(amount);
  await press(page, 'Pay');
  await shown(page, '#outcome').toEqual(['queued']);
  return page.getByLabel('Reference').inputValue();
}

async function chargesOf(reference: string) {
  return (await (await fetch(`${url}ledger/${reference}`)).json()).charges;
}

test('shows the attempts, the key and the outcome of a payment that meets faults', async () => {
  const page = await openCheckout();
  await page.getByLabel('Cut the answer short').check();
  await page.getByLabel('Answer 503').check();

  expect(await pay(page)).toEqual({
    outcome: 'applied',
    key: expect.stringMatching(/^[\da-f-]{36}$/),
    attempts: [expect.stringContaining('NetworkError'), expect.stringContaining('503'), '201, replayed'],
    ledger: 'POSTs on the wire: 3. Charges in the database: 1.',
  });
});

test('a payment left in doubt survives a reload, is not queued offline, and is charged once', async () => {
  const page = await openCheckout();
  await page.getByLabel('Amount').fill('19.99');
  await page.getByLabel('Stall after charging').check();
  await page.getByLabel('Give up after one attempt').check();
  const { outcome, key } = await pay(page);
  expect(outcome).toBe('unknown');

  await page.goto(url);
  await shown(page, '#outcome, #key').toEqual(['unknown', key]);
  await page.getByLabel('Offline').check();
  await press(page, 'Pay');
  await shown(page, '#message').toEqual([expect.stringContaining('offline')]);
  await page.getByLabel('Offline').uncheck();

  expect(await pay(page)).toMatchObject({ outcome: 'applied', key, attempts: ['201, replayed'] });
  expect(await chargesOf(await page.getByLabel('Reference').inputValue())).toBe(1);
});

test('shows field errors beside their fields, and takes the corrected form', async () => {
  const page = await openCheckout();
  await page.getByLabel('Amount').fill('0');
  await page.getByLabel('Currency').selectOption('CHF');
  expect(await pay(page)).toMatchObject({ outcome: 'not-applied' });
  expect(await texts(page, '.error')).toEqual([
    expect.stringContaining('>0'),
    expect.stringContaining('EUR'),
  ]);

  await page.getByLabel('Amount').fill('5');
  await page.getByLabel('Currency').selectOption('EUR');
  expect(await pay(page)).toMatchObject({ outcome: 'applied', attempts: ['201'] });
  expect(await texts(page, '.error')).toEqual(['', '']);
});

test('pages through all of the orders, and back to the start', async () => {
  const page = await openCheckout();
  const ids = '#orders td:first-child';
  const pages = [await texts(page, ids)];
  while (await page.getByRole('button', { name: 'Next page' }).isEnabled()) {
    await press(page, 'Next page');
    await shown(page, ids).not.toEqual(pages.at(-1));
    pages.push(await texts(page, ids));
  }
  expect(pages.map(({ length }) => length)).toEqual([5, 5, 5, 5, 3]);
  expect(new Set(pages.flat()).size).toBe(23);

  await press(page, 'First page');
  await shown(page, ids).toEqual(pages[0]);
});

test('offline payments stay pending over a reload; online, one is delivered and a refused one parked', async () => {
  const page = await openCheckout();
  await page.getByLabel('Offline').check();
  const [refused, accepted] = [await queue(page, '20000'), await queue(page, '12')];
  await page.reload();
  await shown(page, '#outbox .badge').toEqual(['pending', 'pending']);
  expect(await chargesOf(accepted)).toBe(0);

  await page.getByLabel('Offline').uncheck();
  await press(page, 'Pay');
  await shown(page, '#outbox .badge, #delivered .badge').toEqual(['parked', 'delivered']);
  expect(await texts(page, '#outbox small')).toEqual(['You do not have enough credit']);
  expect([await chargesOf(refused), await chargesOf(accepted)]).toEqual([0, 1]);

  await press(page, 'Discard');
  await shown(page, '#outbox li').toEqual([]);
});
