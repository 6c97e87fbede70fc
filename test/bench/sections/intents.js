import { atMost, format, ratio } from '../report.js';
import { onEachStore } from '../stores/places.js';

export default async function intents({ url, quick }) {
  const [sizes, lookups, rounds] = quick ? [[20, 200], 20, 1] : [[1000, 100_000], 500, 9];
  const rows = await onEachStore(sizes, async ({ kind, run }) => {
    const [small, large] = await run('measureLookups', { url, lookups, rounds });
    const what = `${kind}: a lookup among ${format(sizes[1])} / ${format(sizes[0])}`;
    return [ratio(what, large.lookup, small.lookup, 'µs', atMost(2))];
  });
  return { rows };
}
