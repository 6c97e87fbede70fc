// What the user can decide about a parked entry. Each decision covers only what was on their screen.
import type { Workspace } from '../../lib/outbox.js';
import { etagOf, type Report } from '../../lib/report.js';
import { changeLane, discardAll, writesFields } from './lane.js';
import type { Entry, Row } from './rows.js';

/** Writes over the version that the user has compared. If there is a newer one, the entry is parked again. */
export function keepMine(workspace: Workspace, parked: Entry, theirs: Report): Promise<void> {
  return ifStillParked(workspace, parked, async () => {
    await workspace.device.keepReport(theirs);
    await workspace.outbox.retry(parked.id, { headers: { 'if-match': etagOf(theirs.version) } });
  });
}

/** Drops the user's edits. Their photos are still sent. */
export function keepTheirs(workspace: Workspace, parked: Entry, theirs: Report, row: Row): Promise<void> {
  return ifStillParked(workspace, parked, async () => {
    await workspace.device.keepReport(theirs);
    await discardAll(workspace, row.entries.filter(writesFields));
  });
}

/**
 * A write that may have been applied keeps its key, so the server can replay it. If the key is of no more use,
 * `force` sends it as a new write. That is safe with this API, which rejects a known id and an old version.
 */
export function sendAgain(workspace: Workspace, parked: Entry): Promise<void> {
  const force = parked.reason === 'expired' || parked.reason === 'unconfirmed';
  return ifStillParked(workspace, parked, () => workspace.outbox.retry(parked.id, { force }));
}

/** A report that was never created takes its edits and photos with it. */
export function discard(workspace: Workspace, parked: Entry): Promise<void> {
  return ifStillParked(workspace, parked, async (lane) => {
    const saved = await workspace.device.readReports();
    const isOnServer = saved.some(({ id }) => id === parked.meta.reportId);
    await discardAll(workspace, isOnServer ? [parked] : lane);
  });
}

/** Another tab may have decided first. */
function ifStillParked(workspace: Workspace, parked: Entry, decide: (lane: Entry[]) => Promise<void>) {
  return changeLane(workspace, parked.meta.reportId, async (lane) => {
    if (lane.some(({ id, state }) => id === parked.id && state === 'parked')) await decide(lane);
  });
}
