import { CLIENTS } from './clients.js';
import { BUSY, SCENARIOS } from './scenarios.js';
import { ok, serve, watch } from './stage.js';

/** Plays the busy scenarios, or the others, all at once against one client, and again with any remedy. */
export default async function playAll({ name, busy }) {
  // Two clients overflow a timer, which the table reports.
  process.removeAllListeners('warning');
  const client = CLIENTS[name];
  // A first call takes time, which must not count in a scenario.
  await (await client.create({ url: (await serve(ok)).url }))('GET', 'a');

  async function run(scenario, remedy) {
    const connect = (url, settings) => client.create({ url, ...settings }, remedy?.());
    async function play(steps, method, options, settings) {
      const { url, seen } = await serve(...steps);
      const call = await connect(url, settings);
      return { ...(await watch(call(method, 'a', options))), seen };
    }
    const [safe, saw] = await scenario({ name, client, connect, play });
    return { safe, saw };
  }

  const scenarios = SCENARIOS.map(([, , scenario], index) => ({ scenario, number: index + 1 }));
  const chosen = scenarios.filter(({ scenario }) => BUSY.some((one) => one === scenario) === busy);
  return Promise.all(
    chosen.map(async ({ scenario, number }) => {
      const [option, remedy] = client.remedies?.[number] ?? [];
      const [plain, remedied] = await Promise.all([run(scenario), remedy && run(scenario, remedy)]);
      return { number, ...plain, remedy: remedied && { option, ...remedied } };
    }),
  );
}

/** One payment, with whatever the client has to keep its key across a restart. */
export async function pay({ name, url, file }) {
  const client = CLIENTS[name];
  if (client.payDurably) await client.payDurably(url, file);
  else await (await client.create({ url }))('POST', 'a', { json: {} });
}
