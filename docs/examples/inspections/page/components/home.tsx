import { useConnection } from '../data/connection.js';
import { useRows } from '../data/queries.js';
import { links, type Route, useRoute } from '../data/route.js';
import type { Row } from '../data/rows.js';
import { ErrorMessage } from './common/error-message.js';
import { Icon } from './common/icon.js';
import { ConnectionBanner } from './connection-banner.js';
import { Header } from './header.js';
import { EditReport, NewReport } from './report/editors.js';
import { ReportView } from './report/report-view.js';
import { ReportList } from './report-list.js';

/** A wide screen shows the list beside the open report. A phone shows one or the other. */
export function Home() {
  const route = useRoute();
  const connection = useConnection();
  const { data: rows = [], error } = useRows();
  const openRow = rows.find(({ report }) => report.id === route.reportId);
  const isOpen = route.screen === 'new' || openRow !== undefined;

  return (
    <div className="home">
      <Header rows={rows} />
      <main>
        <ConnectionBanner connection={connection} />
        <ErrorMessage error={error}>The reports on this device could not be read.</ErrorMessage>
        <div className="panes" data-showing={isOpen ? 'report' : 'list'}>
          <ReportList rows={rows} route={route} />
          <div className="report-pane">
            <a className="back" href={links.list}>
              <Icon name="back" /> All reports
            </a>
            <OpenReport key={route.reportId} route={route} row={openRow} />
          </div>
        </div>
      </main>
    </div>
  );
}

function OpenReport({ route, row }: { route: Route; row: Row | undefined }) {
  if (route.screen === 'new') return <NewReport />;
  if (row) return route.screen === 'edit' ? <EditReport row={row} /> : <ReportView row={row} />;
  return (
    <p className="placeholder">
      <Icon name="report" /> Choose a report, or write a new one.
    </p>
  );
}
