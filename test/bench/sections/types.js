import { runJob } from '../processes.js';
import { atMost, ratio, versionOf } from '../report.js';

export default async function types({ quick }) {
  const { ours, peer } = await runJob(new URL('../types/index.js', import.meta.url), 'default', { quick });
  const what = `Type-check time, surefetch / openapi-fetch ${versionOf('openapi-fetch')}`;
  return { rows: [ratio(what, ours, peer, 'ms', atMost(1.5))] };
}
