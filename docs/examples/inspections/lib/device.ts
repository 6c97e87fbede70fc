// What the app keeps on the device, beside the outbox.
// It is all in IndexedDB, because a service worker has no localStorage.
import { clear, createStore, get, set, update, values } from 'idb-keyval';
import { newerOf, type Report } from './report.js';

/** The account that is signed in on this device, or `null`. */
export const readAccount = async () => (await get<string | null>('account')) ?? null;

export const writeAccount = (account: string | null) => set('account', account);

export function openDevice(account: string) {
  const reports = createStore(`${account}/reports`, 'reports');
  const ownVersions = createStore(`${account}/own-versions`, 'own-versions');
  const photos = createStore(`${account}/photos`, 'photos');

  return {
    /** The newest copy of each report that has come from the server. */
    readReports: () => values<Report>(reports),
    /** Responses arrive in any order, so an older copy never replaces a newer one. */
    keepReport: (report: Report) => update<Report>(report.id, (known) => newerOf(known, report), reports),

    /** The version that this device's last delivered write gave the report. */
    readOwnVersion: async (reportId: string) => (await get<number>(reportId, ownVersions)) ?? 0,
    keepOwnVersion: (report: Report) => set(report.id, report.version, ownVersions),

    readPhoto: (photoId: string) => get<Blob>(photoId, photos),
    keepPhoto: (photoId: string, photo: Blob) => set(photoId, photo, photos),

    erase: () => Promise.all([reports, ownVersions, photos].map((store) => clear(store))),
  };
}
