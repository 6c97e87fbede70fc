// The page reads only from the device. The network's job is to keep the device up to date.
import { useQuery } from '@tanstack/react-query';
import { paginate } from 'surefetch/lite';
import type { Report } from '../../lib/report.js';
import { reload } from './query-client.js';
import { buildRows, type Entry } from './rows.js';
import { useWorkspace } from './workspace.js';

export function useRows() {
  const { account, device, outbox } = useWorkspace();
  return useQuery({
    queryKey: [account, 'rows'],
    async queryFn() {
      // Read the outbox first. An entry that is delivered between the two reads is then in both, not in neither.
      const entries: Entry[] = await Promise.all(
        (await outbox.list()).map(async (entry) =>
          // Only `get` returns the server's problem.
          entry.state === 'parked' ? ((await outbox.get(entry.id)) ?? entry) : entry,
        ),
      );
      return buildRows(await device.readReports(), entries);
    },
  });
}

/** Copies all of the account's reports to the device, so that each can be opened offline. */
export function useDownload() {
  const { account, api, device } = useWorkspace();
  return useQuery({
    queryKey: [account, 'download'],
    async queryFn({ signal }) {
      for await (const page of paginate<Report>(api, 'reports', { signal }).pages()) {
        await Promise.all(page.items.map(device.keepReport));
        await reload([account, 'rows']);
      }
      // Return plain data, and never a page: a page holds `Headers`, so the cache could not be persisted.
      return { finishedAt: Date.now() };
    },
  });
}

/** A photo that was taken on another device is downloaded when it is first shown. */
export function usePhoto(reportId: string, photoId: string) {
  const { account, api, device } = useWorkspace();
  return useQuery({
    queryKey: [account, 'photo', photoId],
    staleTime: Infinity,
    async queryFn({ signal }) {
      const stored = await device.readPhoto(photoId);
      if (stored) return stored;
      const params = { reportId, photoId };
      const photo = await api.get('reports/{reportId}/photos/{photoId}', { params, as: 'blob', signal });
      await device.keepPhoto(photoId, photo);
      return photo;
    },
  });
}
