import { barChart } from '../chart.js';
import { CLIENTS, OURS } from '../clients.js';
import { cpuPerCall, expectEqual, interleave } from '../measure.js';
import { runJob } from '../processes.js';
import { atMost, format, ratio, table, versionOf } from '../report.js';

const GENERAL = ['fetch', 'ky', 'axios', 'got', 'ofetch'];
const PAYMENT = { amount: 4200, currency: 'EUR', reference: 'invoice 2291' };

export default async function calls({ url, quick }) {
  const [rounds, warmMs, measureMs] = quick ? [1, 100, 100] : [5, 2500, 2000];
  const names = Object.keys(CLIENTS);
  const medians = await interleave(names, rounds, (name) =>
    runJob(import.meta.url, 'measureCalls', { name, url, warmMs, measureMs }),
  );
  const cpu = Object.fromEntries(names.map((name, index) => [name, medians[index].cpu]));
  const [best] = GENERAL.toSorted((a, b) => cpu[a] - cpu[b]);
  const against = (name, base, limit, label = base) =>
    ratio(`${name} / ${label}`, cpu[name], cpu[base], 'µs', atMost(limit));
  const bars = [OURS.default, 'undici.request', ...GENERAL].map((name) => ({
    label: name === OURS.default || name === 'fetch' ? name : `${name} ${versionOf(name.split('.')[0])}`,
    value: cpu[name],
    ours: name === OURS.default,
  }));

  return {
    rows: [
      against(OURS.default, best, 1 / 5, `the best general client (${best})`),
      against(OURS.default, 'undici.request', 1.2),
      against(OURS.plugin, OURS.default, 1.3),
      against(OURS.lite, OURS.default, 1.05),
      against(OURS.patched, 'fetch', 1.2),
    ],
    note: table([
      ['Client', 'CPU per call'],
      ...bars.map(({ label, value }) => [label, `${format(value)} µs`]),
    ]),
    chart: barChart('Client CPU per small JSON call (less is better)', 'µs', bars),
  };
}

export async function measureCalls({ name, url, warmMs, measureMs }) {
  const client = await CLIENTS[name](url);
  async function call(index) {
    const order = await (index % 2 ? client.post('orders', PAYMENT) : client.get('orders/1042'));
    expectEqual('the amount', order.amount, 4200);
  }
  await cpuPerCall(warmMs, call);
  return cpuPerCall(measureMs, call);
}
