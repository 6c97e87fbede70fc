// The page and the service worker both open the outbox here.
// Either of them may send any entry, so both need the same client and the same callbacks.
import { createOutbox, type OutboxOptions } from 'surefetch/outbox';
import { baseApi } from './api.js';
import { openDevice } from './device.js';
import { etagOf, type Fields, type Report } from './report.js';

/** An entry's `meta`. It says what the entry changes, so that the page can show the change at once. */
export type Write =
  | { kind: 'create'; reportId: string; fields: Fields; inspectedAt: string }
  | { kind: 'edit'; reportId: string; fields: Partial<Fields> }
  | { kind: 'photo'; reportId: string; photoId: string };

/** The version that the user saw when they began an edit. It is 0 if the server did not have the report yet. */
export interface SeenVersion {
  reportId: string;
  version: number;
}

export type Workspace = ReturnType<typeof openWorkspace>;

/** One account's client, outbox and stored reports. */
export function openWorkspace(account: string, options: Pick<OutboxOptions, 'canSend'> = {}) {
  // All tabs share one cookie. The header lets the server reject a request that has another account's cookie.
  const api = baseApi.extend({ scope: account, headers: { 'x-account': account } });
  const device = openDevice(account);

  const outbox = createOutbox<Write, SeenVersion>(api, {
    ...options,

    // This runs before the entry is deleted, so a report is always in the outbox, on the device, or both.
    async onDelivered({ meta, data }) {
      // Every write returns the whole report. If that could not be read, the next download brings it.
      const report = data as Report | undefined;
      if (!report) return;
      await device.keepReport(report);
      // A photo's response may hold somebody else's edit, which this user has not seen.
      if (meta.kind !== 'photo') await device.keepOwnVersion(report);
    },

    // Fills in an edit's If-Match. An edit builds on the version that the user saw, or on their own write since.
    async resolve({ reportId, version }) {
      return etagOf(Math.max(version, await device.readOwnVersion(reportId)));
    },

    onError: console.warn,
  });

  return { account, api, device, outbox };
}
