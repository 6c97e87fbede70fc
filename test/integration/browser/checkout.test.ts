import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { useBrowser } from './browser.js';
import {
  amountOf,
  button,
  chargesOf,
  focused,
  pay,
  press,
  recordsOf,
  referenceOf,
  shown,
  soon,
  startCheckout,
  status,
  texts,
} from './checkout-page.js';

const newProfile = useBrowser();
let folder: string;
let server: Awaited<ReturnType<typeof startCheckout>>;

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'surefetch-checkout-'));
  server = await startCheckout(folder);
});
afterAll(async () => {
  await server?.stop();
  await rm(folder, { recursive: true });
});

async function openCheckout(switches: string[] = [], profile = undefined) {
  const page = await (profile ?? (await newProfile())).newPage();
  await page.goto(server.url);
  await page.locator('#status .badge').waitFor();
  for (const name of switches) await page.getByLabel(name).check();
  return page;
}

const openSecondTab = (page) => openCheckout([], page.context());
const goOnline = (page) => page.getByLabel('Offline').uncheck();
const paid = (sum: string) => `paid You were charged ${sum}.`;

describe('one order, one charge', () => {
  test('through every fault, under one key, with a true count of the requests', async () => {
    const page = await openCheckout(['Drop the', 'Stall', 'Truncate the', 'Return 429', 'Return 503']);
    await pay(page);
    await status(page).toBe(paid('€42.00'));
    await shown(page, '#ledger').toEqual(['Requests: 6. Charges in the database: 1.']);
    expect(new Set(await texts(page, '#requests code')).size).toBe(1);
    expect(await chargesOf(page)).toEqual([4200]);
  });

  test('through a reload while the answer is stalled', async () => {
    const page = await openCheckout(['Stall']);
    await pay(page, '19.99');
    await soon(() => chargesOf(page)).toEqual([1999]);
    await page.reload();
    await status(page).toBe(paid('€19.99'));
    expect(await chargesOf(page)).toEqual([1999]);
  });

  test('when it is paid offline, a second tab starts a new order, and the first pays again', async () => {
    const page = await openCheckout(['Offline']);
    const reference = await referenceOf(page);
    await pay(page);
    await goOnline(page);
    const second = await openSecondTab(page);
    await press(second, 'New order');
    await status(page).toBe(paid('€42.00'));
    await pay(page);

    await shown(page, '#notice').toEqual([expect.stringContaining('no second one')]);
    await status(second).toMatch(/^unpaid/);
    expect(await referenceOf(page)).toBe(reference);
    expect([await chargesOf(page), await chargesOf(second)]).toEqual([[4200], []]);
  });

  test.each([
    ['the same amount', '42', 2],
    ['another amount', '99', 1],
  ])('when a tab that has not heard of the payment pays %s', async (_, amount, requests) => {
    const page = await openCheckout();
    const deaf = await page.context().newPage();
    await deaf.addInitScript(() => {
      delete window.BroadcastChannel;
      // With no timers it neither looks again, nor sends the other tab's entry itself.
      window.setInterval = () => 0;
      window.setTimeout = () => 0;
    });
    await deaf.goto(server.url);
    await status(deaf).toMatch(/^unpaid/);
    await pay(page);
    await status(page).toBe(paid('€42.00'));

    await pay(deaf, amount);
    await status(deaf).toBe(paid('€42.00'));
    expect(await amountOf(deaf).inputValue()).toBe('42.00');
    expect(await recordsOf(page)).toMatchObject({ charges: [4200], requests: { length: requests } });
  });

  test('on a double click, whose faults strike once', async () => {
    const page = await openCheckout(['Return 503']);
    await button(page, 'Pay').dblclick();
    await status(page).toBe(paid('€42.00'));
    await shown(page, '#ledger').toEqual(['Requests: 2. Charges in the database: 1.']);
    expect((await recordsOf(page)).requests).toMatchObject([{ fault: '503' }, { status: 201 }]);
  });
});

describe("an order's state", () => {
  async function expectThroughReload(page, expected: RegExp) {
    await status(page).toMatch(expected);
    await page.reload();
    await status(page).toMatch(expected);
  }

  test('is queued while offline, and then paid', async () => {
    const page = await openCheckout(['Offline']);
    await pay(page, '12');
    await expectThroughReload(page, /^queued .*€12\.00/);
    expect(await recordsOf(page)).toEqual({ charges: [], requests: [] });
    await goOnline(page);
    await expectThroughReload(page, /^paid .*€12\.00/);
    expect(await texts(page, '#outbox li')).toEqual([]);
  });

  test('is refused once it is parked, and unpaid and payable once that is cancelled', async () => {
    const page = await openCheckout(['Offline']);
    await pay(page, '20000');
    await goOnline(page);
    await expectThroughReload(page, /^refused .*€20,000\.00/);
    await press(page, 'Cancel this payment');
    await expectThroughReload(page, /^unpaid/);
    await pay(page, '7');
    await status(page).toBe(paid('€7.00'));
    expect(await chargesOf(page)).toEqual([700]);
  });

  test('is unpaid for a new order, while the last one stalls and after it is paid', async () => {
    const page = await openCheckout(['Stall']);
    const stalled = await referenceOf(page);
    await pay(page);
    await status(page).toMatch(/^sending/);
    await press(page, 'New order');
    await status(page).toMatch(/^unpaid/);
    await shown(page, '#outbox li').toEqual([]);

    await expectThroughReload(page, /^unpaid/);
    await shown(page, '#ledger').toEqual(['Requests: 0. Charges in the database: 0.']);
    expect(await chargesOf(page, stalled)).toEqual([4200]);
  });

  test('stands beside the amount that was charged, offline too', async () => {
    const page = await openCheckout();
    await pay(page, '12,5');
    await status(page).toBe(paid('€12.50'));
    await amountOf(page).focus();
    await page.keyboard.type('99');
    await pay(page);
    await shown(page, '#notice').toEqual([expect.stringContaining('no second one')]);
    expect([await amountOf(page).inputValue(), await chargesOf(page)]).toEqual(['12.50', [1250]]);

    await page.getByLabel('Offline').check();
    await expectThroughReload(page, /^paid You were charged €12\.50/);
    expect(await amountOf(page).inputValue()).toBe('12.50');
  });

  test('goes from queued straight to unpaid when it is cancelled offline', async () => {
    const page = await openCheckout(['Offline']);
    await pay(page);
    await status(page).toMatch(/^queued/);
    await page.locator('#status').evaluate((line) => {
      window.states = [];
      new MutationObserver(() => states.push(line.firstChild.textContent)).observe(line, { childList: true });
    });
    await press(page, 'Cancel this payment');
    await status(page).toMatch(/^unpaid/);
    expect(await page.evaluate(() => states)).toEqual(['unpaid']);
    expect(await texts(page, '#notice')).toEqual(['']);
  });
});

describe('a new order is 42.00 EUR', () => {
  test('after a paid one that was reloaded offline, and is queued and delivered', async () => {
    const page = await openCheckout();
    await pay(page, '5');
    await status(page).toBe(paid('€5.00'));
    await page.getByLabel('Offline').check();
    await page.reload();
    await status(page).toMatch(/^paid/);
    await press(page, 'New order');
    await pay(page);
    await shown(page, '#outbox li').toEqual([expect.stringContaining('pending€42.00')]);

    await goOnline(page);
    await status(page).toBe(paid('€42.00'));
    expect(await chargesOf(page)).toEqual([4200]);
  });

  test('after one in USD', async () => {
    const page = await openCheckout();
    await page.getByLabel('Currency').selectOption('USD');
    await pay(page);
    await status(page).toBe(paid('$42.00'));
    await press(page, 'New order');
    await pay(page);
    await status(page).toBe(paid('€42.00'));
  });
});

describe('a payment whose tab was closed during a stall, 25 hours later', () => {
  async function comeBackLater(initScript: () => void) {
    const first = await openCheckout(['Stall']);
    const reference = await referenceOf(first);
    // Without timers, it cannot give up on the stall before it is closed.
    await first.evaluate(() => void Object.assign(window, { setTimeout: () => 0 }));
    await pay(first);
    await soon(() => chargesOf(first)).toEqual([4200]);
    await first.close();

    const page = await first.context().newPage();
    await page.addInitScript(() => {
      const { now } = Date;
      window.skippedMs = 25 * 3600_000;
      Date.now = () => now() + skippedMs;
    });
    await page.addInitScript(initScript);
    await page.goto(server.url);
    return { page, reference };
  }

  test('is looked up, and not sent again', async () => {
    // The page shows another order, so only the outbox looks for this one.
    const { page, reference } = await comeBackLater(() => sessionStorage.setItem('order', 'order-other'));
    await status(page).toMatch(/^unpaid/);
    await soon(() => page.evaluate((key) => localStorage.getItem(key), `receipt:${reference}`)).toContain(
      '4200',
    );
    await shown(page, '#outbox li').toEqual([]);
    expect(await recordsOf(page, reference)).toMatchObject({ charges: [4200], requests: { length: 1 } });
  });

  test('is parked while it cannot be looked up, and settled once it can', async () => {
    const { page } = await comeBackLater(() => {
      const { fetch } = window;
      window.isDown = true;
      window.fetch = async (...args) => {
        if (!isDown) return fetch(...args);
        // The outbox gives up only after minutes.
        skippedMs += 15_000;
        throw new TypeError('Failed to fetch');
      };
    });
    await shown(page, '#outbox .badge, #status .badge').toEqual(['unconfirmed', 'parked']);
    await page.evaluate(() => void Object.assign(window, { isDown: false }));
    await status(page).toBe(paid('€42.00'));
    await shown(page, '#outbox li').toEqual([]);
    expect(await recordsOf(page)).toMatchObject({ charges: [4200], requests: { length: 1 } });
  });
});

describe('a refused payment', () => {
  test('has its reason by the field, though the answer was cut short', async () => {
    const page = await openCheckout(['Truncate the']);
    await pay(page, '20000');
    await shown(page, '#amount-error').toEqual(['That is more than your credit of €10,000.00.']);
    expect((await recordsOf(page)).requests).toMatchObject([{ fault: 'cut-body' }, { replayed: true }]);
  });

  test('that was stored with no currency is listed beside the others, and can be corrected', async () => {
    const page = await openCheckout(['Offline']);
    const reference = await referenceOf(page);
    await page.getByLabel('Currency').selectOption([]);
    await pay(page, '8');
    await status(page).toMatch(/^queued/);
    await press(page, 'New order');
    await pay(page);
    await shown(page, '#outbox li').toEqual(
      ['an unknown amount', '€42.00'].map((sum) => expect.stringContaining(sum)),
    );

    await goOnline(page);
    await press(page, `Open ${reference}`);
    await shown(page, '#currency-error').toEqual(['Choose a currency.']);
    await pay(page);
    await status(page).toBe(paid('€8.00'));
  });

  test('is opened from the outbox, corrected and charged', async () => {
    const page = await openCheckout(['Offline']);
    const reference = await referenceOf(page);
    await pay(page, '20000');
    await press(page, 'New order');
    await goOnline(page);
    await shown(page, '#outbox .badge').toEqual(['parked']);
    await press(page, `Open ${reference}`);
    await shown(page, '#amount-error').toEqual(['That is more than your credit of €10,000.00.']);

    await pay(page, '200');
    await status(page).toBe(paid('€200.00'));
    expect([await referenceOf(page), await chargesOf(page)]).toEqual([reference, [20_000]]);
  });

  test('that a 503 has left in doubt is cancelled, and the order paid with another amount', async () => {
    const page = await openCheckout(['Return 503']);
    await pay(page, '20000');
    await status(page).toMatch(/^refused/);
    await press(page, 'Cancel this payment');
    await status(page).toMatch(/^unpaid/);
    await pay(page, '10');
    await status(page).toBe(paid('€10.00'));
    expect(await chargesOf(page)).toEqual([1000]);
  });

  test('of 0, with 503 on, is corrected to 10', async () => {
    const page = await openCheckout(['Return 503']);
    await pay(page, '0');
    await shown(page, '#amount-error').toEqual([expect.stringContaining('above zero')]);
    await pay(page, '10');
    await status(page).toBe(paid('€10.00'));
    expect(await chargesOf(page)).toEqual([1000]);
  });

  test('that a 503 has left in doubt is corrected only once the server has been asked', async () => {
    const page = await openCheckout(['Return 503']);
    await page.getByLabel('Currency').selectOption('CHF');
    await pay(page);
    await shown(page, '#currency-error').toEqual(['We do not take CHF. Choose another currency.']);

    await page.getByLabel('Offline').check();
    await page.getByLabel('Currency').selectOption('USD');
    await pay(page);
    await shown(page, '#notice').toEqual([expect.stringContaining('must first ask the shop')]);
    await goOnline(page);
    await pay(page);
    await status(page).toBe(paid('$42.00'));
    expect(await chargesOf(page)).toEqual([4200]);
  });
});

test('with Offline on, a second tab is offline too, and sends nothing', async () => {
  const page = await openCheckout();
  const second = await openSecondTab(page);
  await page.getByLabel('Offline').check();
  await soon(() => second.getByLabel('Offline').isChecked()).toBe(true);
  await pay(page);
  await status(second).toMatch(/^queued/);
  // Each tab's outbox looks for work twice in this time.
  await page.waitForTimeout(3000);
  expect(await recordsOf(page)).toEqual({ charges: [], requests: [] });

  await goOnline(second);
  await status(page).toBe(paid('€42.00'));
});

test('payments that are queued, or made while the server is down, are delivered after its restart', async () => {
  const page = await openCheckout();
  const earlier = await referenceOf(page);
  await pay(page, '1');
  await status(page).toBe(paid('€1.00'));
  await page.getByLabel('Offline').check();
  await press(page, 'New order');
  const queued = await referenceOf(page);
  await pay(page, '2');
  await status(page).toMatch(/^queued/);

  await server.stop();
  await goOnline(page);
  await press(page, 'New order');
  await pay(page, '3');
  await status(page).toMatch(/^retrying The shop has not confirmed your payment of €3\.00/);
  await shown(page, '#ledger').toEqual(['The server cannot be reached.']);

  server = await startCheckout(folder, new URL(server.url).port);
  await page.reload();
  await status(page).toBe(paid('€3.00'));
  await shown(page, '#outbox li').toEqual([]);
  expect([await chargesOf(page, earlier), await chargesOf(page, queued), await chargesOf(page)]).toEqual([
    [100],
    [200],
    [300],
  ]);
});

test('an amount is never rounded or guessed at, and its error stands by its field', async () => {
  const page = await openCheckout();
  for (const [typed, words] of [
    ['42.999', 'two decimals'],
    ['', 'above zero'],
    ['1,250', 'thousands separator'],
    ['-5', 'above zero'],
    ['99999999', 'too large'],
    ['1e3', 'such as 42.50'],
  ]) {
    await pay(page, typed);
    await shown(page, '#amount-error').toEqual([expect.stringContaining(words)]);
    await focused(page).toBe('amount');
    expect(await amountOf(page).getAttribute('aria-invalid')).toBe('true');
  }
  expect((await recordsOf(page)).requests).toEqual([]);

  await pay(page, ' 1.1 ');
  await status(page).toBe(paid('€1.10'));
  expect(await texts(page, '#amount-error')).toEqual(['']);
});

test('past orders that could not be loaded offline show once the page is online', async () => {
  const page = await openCheckout(['Offline']);
  await page.reload();
  await shown(page, '#orders-error').toEqual([expect.stringContaining('could not be loaded')]);
  await goOnline(page);
  await shown(page, '#orders tr').toHaveLength(5);
  expect(await texts(page, '#orders-error')).toEqual(['']);
});

test('a double click on Next page turns one page, and the last page keeps the focus', async () => {
  const page = await openCheckout();
  const ids = '#orders td:first-child';
  await shown(page, ids).toHaveLength(5);
  const pages = [await texts(page, ids)];
  while (await button(page, 'Next page').isEnabled()) {
    await press(page, 'Next page');
    await shown(page, ids).not.toEqual(pages.at(-1));
    pages.push(await texts(page, ids));
    // The second click of the pair, at the worst time: the first has been served.
    await button(page, 'Next page').dispatchEvent('click', { detail: 2 });
    await page.waitForTimeout(300);
    expect(await texts(page, ids)).toEqual(pages.at(-1));
  }
  expect(pages.map(({ length }) => length)).toEqual([5, 5, 5, 5, 3]);
  expect(new Set(pages.flat()).size).toBe(23);
  await focused(page).toBe('next-page');

  await press(page, 'First page');
  await shown(page, ids).toEqual(pages[0]);
});

describe('past orders', () => {
  const ids = '#orders td:first-child';

  /** The page, the ids on each page of its list, and control of the requests that have a cursor. */
  async function openList() {
    const page = await openCheckout();
    await shown(page, ids).toHaveLength(5);
    const response = await fetch(`${server.url}v1/orders`, { headers: { authorization: 'Bearer shopper' } });
    const all = (await response.json()).data.map(({ id }) => id.slice(0, 8));
    await page.evaluate(() => {
      const { fetch } = window;
      window.served = 0;
      window.fetch = async (request, init) => {
        if (!request.url.includes('cursor=')) return fetch(request, init);
        await window.gate;
        const type = 'https://api.example.com/problems/expired-cursor';
        const response = window.isExpired
          ? Response.json({ type }, { status: 400 })
          : await fetch(request, init);
        served++;
        return response;
      };
    });
    return {
      page,
      idsOn: (number: number) => all.slice(5 * (number - 1), 5 * number),
      hold: () =>
        page.evaluate(() => {
          window.gate = new Promise((release) => Object.assign(window, { release }));
        }),
      release: () => page.evaluate(() => window.release()),
    };
  }

  test('return to the first page when the cursor has expired', async () => {
    const { page, idsOn } = await openList();
    await press(page, 'Next page');
    await shown(page, ids).toEqual(idsOn(2));
    await page.evaluate(() => void Object.assign(window, { isExpired: true }));
    await press(page, 'Next page');
    await shown(page, ids).toEqual(idsOn(1));
    expect(await texts(page, '#orders-error')).toEqual([expect.stringContaining('had expired')]);
  });

  test('stay on the first page when a slow next page arrives after it', async () => {
    const { page, idsOn, hold, release } = await openList();
    await press(page, 'Next page');
    await shown(page, ids).toEqual(idsOn(2));
    await hold();
    await press(page, 'Next page');
    await press(page, 'First page');
    await shown(page, ids).toEqual(idsOn(1));
    await release();
    await soon(() => page.evaluate(() => served)).toBeGreaterThan(1);
    await page.waitForTimeout(200);
    expect(await texts(page, ids)).toEqual(idsOn(1));
  });

  test.each([
    ['separate clicks', [1, 1, 1]],
    ['quick clicks', [1, 2, 3]],
  ])('move three pages on three %s, while the first is still loading', async (_, details) => {
    const { page, idsOn, hold, release } = await openList();
    await hold();
    for (const detail of details) await button(page, 'Next page').dispatchEvent('click', { detail });
    await release();
    await shown(page, ids).toEqual(idsOn(4));
  });

  test('list each payment that was queued offline as paid once it is delivered, after a reload too', async () => {
    const page = await openCheckout(['Offline']);
    const rows = [];
    for (const amount of ['1.00', '2.00']) {
      rows.push(`paid€${amount}${await referenceOf(page)}Open`);
      await pay(page, amount);
      await status(page).toMatch(/^queued/);
      await press(page, 'New order');
    }
    expect(await texts(page, '#receipts li')).toEqual([]);
    await goOnline(page);
    const receipts = () => soon(async () => (await texts(page, '#receipts li')).sort());
    await receipts().toEqual(rows);
    await page.reload();
    await receipts().toEqual(rows);
    await page.locator('#receipts li', { hasText: '€2.00' }).getByRole('button').click();
    await status(page).toBe(paid('€2.00'));
  });
});

describe('a notice', () => {
  test('says that Cancel came too late, until another order is opened', async () => {
    const page = await openCheckout(['Stall']);
    await pay(page);
    await soon(() => chargesOf(page)).toEqual([4200]);
    // The click was on its way when the button was hidden.
    await page.locator('#cancel').dispatchEvent('click');
    await shown(page, '#notice').toEqual([expect.stringContaining('too late')]);
    await status(page).toBe(paid('€42.00'));
    expect(await texts(page, '#notice')).toEqual([expect.stringContaining('too late')]);
    await press(page, 'New order');
    await shown(page, '#notice').toEqual(['']);
  });

  test('that the shop cannot be reached clears when the connection returns', async () => {
    const page = await openCheckout(['Return 503']);
    await page.getByLabel('Currency').selectOption('CHF');
    await pay(page);
    await status(page).toMatch(/^refused/);
    await page.getByLabel('Offline').check();
    await press(page, 'Cancel this payment');
    await shown(page, '#notice').toEqual([expect.stringContaining('cannot reach it')]);
    await goOnline(page);
    await shown(page, '#notice').toEqual(['']);
    await status(page).toMatch(/^refused/);
  });
});

test("a search that ignores its filter does not pass another order's charge off as this one's", async () => {
  const page = await openCheckout();
  await pay(page, '5');
  await status(page).toBe(paid('€5.00'));
  await page.evaluate(() => {
    const { fetch } = window;
    window.fetch = (request, init) => fetch(request.url.replace(/\?reference=.*/, ''), init);
  });
  await page.getByLabel('Return 503').check();
  await press(page, 'New order');
  await page.getByLabel('Currency').selectOption('CHF');
  await pay(page);
  await status(page).toMatch(/^refused/);
  await page.getByLabel('Currency').selectOption('EUR');
  await pay(page, '6');
  await status(page).toBe(paid('€6.00'));
  expect(await chargesOf(page)).toEqual([600]);
});

test('the focus stays where it is, or moves to the status when its button goes', async () => {
  const page = await openCheckout(['Offline']);
  const reference = await referenceOf(page);
  await amountOf(page).fill('20000');
  await page.keyboard.press('Enter');
  await status(page).toMatch(/^queued/);
  await focused(page).toBe('amount');

  await button(page, `Open ${reference}`).focus();
  await page.evaluate(() => document.querySelector('[name=offline]').click());
  await shown(page, '#outbox .badge, #status .badge').toEqual(['refused', 'parked']);
  await focused(page).toBe(reference);

  await button(page, 'Cancel this payment').press('Enter');
  await status(page).toMatch(/^unpaid/);
  await focused(page).toBe('status');
});

test('on a phone, nothing scrolls sideways and every control is 44 pixels each way', async () => {
  const page = await openCheckout(['Offline']);
  await page.setViewportSize({ width: 320, height: 640 });
  await pay(page, '9999999.99');
  await shown(page, '#outbox .badge, #status .badge').toEqual(['queued', 'pending']);

  const { sides, overflow } = await page.evaluate(() => ({
    sides: [...document.querySelectorAll('button, input, select')].map((control) => {
      const { width, height } = (control.closest('.switch') ?? control).getBoundingClientRect();
      return Math.min(width, height);
    }),
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  }));
  expect(Math.min(...sides)).toBeGreaterThanOrEqual(44);
  expect(overflow).toBe(0);
});
