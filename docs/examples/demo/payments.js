import { connect, TIMEOUT_MS } from './client.js';

const PAYMENTS = 200;
const PARALLEL = 8;

export async function showPayments({ db, proxy, baseUrl }, say) {
  const api = connect(baseUrl, 'surefetch');
  const payers = {
    naive: (payment) => payNaively(baseUrl, payment),
    surefetch: (payment) => api.post('payments', { json: payment }),
  };
  const row = (name, ...cells) => say(name.padEnd(10) + cells.map((cell) => `${cell}`.padStart(16)).join(''));

  proxy.set({ rate: 0.3 });
  row('', 'requests', 'charges', 'double charges', 'lost');
  const tallies = {};
  for (const [tenant, pay] of Object.entries(payers)) {
    proxy.reset();
    await payAll(pay);
    await proxy.idle();
    const { rows } = await db.query(
      'select count(*) as charges, count(distinct reference) as paid from payments where tenant = $1',
      [tenant],
    );
    const [{ charges, paid }] = rows;
    tallies[tenant] = { doubled: charges - paid, lost: PAYMENTS - paid };
    row(tenant, proxy.log.length, charges, tallies[tenant].doubled, tallies[tenant].lost);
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

/** The loop that everybody writes once. */
async function payNaively(baseUrl, payment) {
  for (let attempt = 0; attempt <= 12; attempt++) {
    try {
      const response = await fetch(`${baseUrl}/payments`, {
        method: 'POST',
        headers: { authorization: 'Bearer naive', 'content-type': 'application/json' },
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
