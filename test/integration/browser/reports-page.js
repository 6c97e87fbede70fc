// A React app on the TanStack Query recipe. `drawn` has the rows of every render that reached the screen.
import { QueryClientProvider } from '@tanstack/react-query';
import { createElement as h, StrictMode, useLayoutEffect } from 'react';
import { createRoot } from 'react-dom/client';
import * as reports from '../../../docs/examples/recipes/tanstack-query.ts';

const drawn = [];

const textOf = ({ site, notes, state, saved }) =>
  `${site}: ${notes} (${state === 'parked' ? `theirs is ${saved.notes}` : state})`;

function Report({ row }) {
  const choices = row.state === 'parked' ? ['mine', 'theirs'] : [];
  const button = (choice) =>
    h(
      'button',
      { key: choice, type: 'button', onClick: () => reports.settle(row, choice) },
      `Keep ${choice}`,
    );
  return h('li', {}, h('span', {}, textOf(row)), choices.map(button));
}

function Reports() {
  const { list, rows } = reports.useReports();
  useLayoutEffect(() => {
    drawn.push(rows.map(textOf));
    Object.assign(window, { list, rowOf: (site) => rows.find((row) => row.site === site) });
  });
  return h('ul', {}, ...rows.map((row) => h(Report, { key: row.id, row })));
}

const root = createRoot(document.body.appendChild(document.createElement('main')));
root.render(h(StrictMode, {}, h(QueryClientProvider, { client: reports.client }, h(Reports))));

Object.assign(window, { drawn, reports });
