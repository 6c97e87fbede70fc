import { connect, TIMEOUT_MS } from './client.js';

const PAYMENTS = 200;
const PARALLEL = 8;

export function showPayments(stage, say) {
  return compareWithNaiveLoop(stage, connect(stage.baseUrl, 'keys'), 'keys', say);
}

/** Makes the same payments twice: by a naive loop, and through `api`, which signs in as `tenant`. */
export async function compareWithNaiveLoop({ db, proxy, baseUrl }, api, tenant, say) {
  const payers = [
    ['naive', `naive-${tenant}`, (payment) => payNaively(baseUrl, `naive-${tenant}`, payment)],
    ['surefetch', tenant, (payment) => api.post('payments', { json: payment })],
  ];
  const row = (name, ...cells) => say(name.padEnd(10) + cells.map((cell) => `${cell}`.padStart(16)).join(''));

  proxy.set({ rate: 0.3 });
  row('', 'requests', 'charges', 'double charges', 'lost');
  const tallies = {};
  for (const [name, account, pay] of payers) {
    proxy.reset();
    await payAll(pay);
    await proxy.idle();
    const { rows } = await db.query(
      'select count(*) as charges, count(distinct reference) as paid from payments where tenant = $1',
      [account],
    );
    const [{ charges, paid }] = rows;
    tallies[name] = { doubled: charges - paid, lost: PAYMENTS - paid };
    row(name, proxy.log.length, charges, tallies[name].doubled, tallies[name].lost);
  }
  return tallies.surefetch.doubled === 0 && tallies.surefetch.lost === 0;
}

async function payAll(pay) {
  const orders = Array.from({ length: PAYMENTS }, (_, index) => `order-${index}`).values();
  const work = async () => {
    for (const reference of orders) await pay({ amount: 1999, currency: 'EUR', reference });
  };
  await Promise.all(Array.from({ length: PARALLEL }, work));
}

/** A typical retry loop, with no idempotency key. */
async function payNaively(baseUrl, tenant, payment) {
  for (let attempt = 0; attempt <= 12; attempt++) {
    try {
      const response = await fetch(`${baseUrl}/payments`, {
        method: 'POST',
        headers: { authorization: `Bearer ${tenant}`, 'content-type': 'application/json' },
        body: JSON.stringify(payment),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      await response.json();
      if (response.ok) return;
    } catch {
      // "It failed, so try again." But the charge may have been made.
    }
  }
}
