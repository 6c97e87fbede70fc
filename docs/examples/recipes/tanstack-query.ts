import { QueryClient, skipToken, useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { indexedDbStore } from 'surefetch/indexeddb';
import { createClient, paginate } from 'surefetch/lite';
import { createOutbox, type EntryInfo, later } from 'surefetch/outbox';

// The API takes its ids from the client, and lists by site. A report's ETag is its version, in quotes.
type Report = { id: string; version: number; site: string; notes: string };
type Row = Report & { saved: Report; state: 'saved' | 'pending' | 'parked' };
type Meta = { saved: Report; json?: Partial<Report> };
type Change = { id: string; type: string; meta: Meta; data?: unknown };

const scope = document.body.dataset.user; // The account that the page's session cookie is for.
const idempotency = { retention: 24 * 3600_000 };
const api = createClient({ baseUrl: '/v1', scope, idempotency, store: indexedDbStore() });
// An edit builds on the version that the user saw, or on their own write since, whichever tab sent that.
const written = (id: string) => Number(localStorage.getItem(`${scope}:${id}`));
const outbox = createOutbox<Meta, Report>(api, {
  onDelivered({ meta: { saved, json }, data }) {
    if (json && data) localStorage.setItem(`${scope}:${saved.id}`, `${(data as Report).version}`);
  },
  resolve: ({ id, version }) => `"${Math.max(version, written(id))}"`,
});

// The outbox's changes are logged apart from the list's pages, which any fetch replaces.
export const client = new QueryClient();
client.setQueryDefaults(['reports'], { gcTime: Infinity, retry: false, refetchOnReconnect: false });
const append = (more: Change[]) => client.setQueryData<Change[]>(['reports'], (log = []) => log.concat(more));
const stored = outbox.list().then((all) => append(all.map((entry) => ({ ...entry, type: entry.state }))));
outbox.subscribe(async (changes) => {
  await stored.then(() => append(changes));
  for (const { meta } of changes.filter(({ type }) => type === 'parked'))
    append([{ id: 'theirs', type: 'fetched', meta, data: await api.get(`reports/${meta.saved.id}`) }]);
});
outbox.start();

/** The rows are the newest copy of each report, with the writes that are still in the outbox laid over it. */
export function useReports() {
  const { data: log = [] } = useQuery<Change[]>({ queryKey: ['reports'], queryFn: skipToken });
  const list = useInfiniteQuery({
    queryKey: ['reports', 'pages'],
    queryFn: ({ pageParam: from, signal }) => paginate<Report>(api, 'reports', { from, signal }).page(),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
  });
  const lastChanges = [...new Map(log.map((change) => [change.id, change])).values()];
  const writes = lastChanges.filter(({ type }) => !['delivered', 'discarded', 'fetched'].includes(type));
  const copies = [
    ...writes.map(({ meta }) => meta.saved),
    ...(list.data?.pages.flatMap((page) => page.items) ?? []),
    ...log.flatMap(({ meta, data }) => (meta.json && data ? [data as Report] : [])),
  ].sort((a, b) => a.version - b.version);
  const rows = new Map<string, Row>(copies.map((saved) => [saved.id, { ...saved, saved, state: 'saved' }]));
  for (const { type, meta } of writes) {
    const row = rows.get(meta.saved.id) as Row;
    Object.assign(row, meta.json, { state: [type, row.state].includes('parked') ? 'parked' : 'pending' });
  }
  return { list, rows: [...rows.values()].sort((a, b) => a.site.localeCompare(b.site)) };
}

/** A report's writes are a lane, so they go out in order. Tabs take turns to change it. */
const inTurn = (id: string, change: (lane: EntryInfo<Meta>[]) => Promise<unknown>) =>
  navigator.locks.request(id, async () => change((await outbox.list()).filter(({ lane }) => lane === id)));

export const create = (json: Omit<Report, 'version'>) =>
  outbox.add('POST', 'reports', { json, lane: json.id, meta: { saved: { ...json, version: 0 }, json } });

export const addPhoto = ({ id, saved }: Row, body: Blob) =>
  outbox.add('POST', `reports/${id}/photos`, { body, lane: id, meta: { saved } });

/** It joins the last edit, unless `update` says that that one may have left. */
export const edit = ({ id, saved }: Row, json: Partial<Report>) =>
  inTurn(id, async (lane) => {
    const last = lane.at(-1);
    const meta = { saved, json: { ...last?.meta.json, ...json } };
    const mayJoin = last?.method === 'PATCH' && last.state === 'pending';
    if (mayJoin && (await outbox.update(last.id, { json: meta.json, meta }))) return;
    const headers = { 'if-match': later(saved) };
    await outbox.add('PATCH', `reports/${id}`, { json, headers, lane: id, meta: { saved, json } });
  });

/** For a parked row, whose `saved` is theirs. Mine is written over that version, and no later one. */
export const settle = ({ id, saved }: Row, keep: 'mine' | 'theirs') =>
  inTurn(id, async ([first]) => {
    if (first?.state !== 'parked') return;
    const headers = first.method === 'PATCH' ? { 'if-match': `"${saved.version}"` } : {};
    await (keep === 'mine' ? outbox.retry(first.id, { headers }) : outbox.discard(first.id));
  });
