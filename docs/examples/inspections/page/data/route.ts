// The URL's hash says what is open: `#/` for the list, `#/new`, `#/reports/ID` or `#/reports/ID/edit`.
import { useSyncExternalStore } from 'react';

export const links = {
  list: '#/',
  newReport: '#/new',
  report: (id: string) => `#/reports/${id}`,
  edit: (id: string) => `#/reports/${id}/edit`,
};

export interface Route {
  screen: 'list' | 'new' | 'report' | 'edit';
  reportId?: string;
}

function subscribe(onChange: () => void): () => void {
  addEventListener('hashchange', onChange);
  return () => removeEventListener('hashchange', onChange);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  const [, section, reportId, action] = hash.split('/');
  if (section === 'new') return { screen: 'new' };
  if (section === 'reports' && reportId) return { screen: action === 'edit' ? 'edit' : 'report', reportId };
  return { screen: 'list' };
}

/** Replaces the current address, so that Back does not return to a form that was saved. */
export const goTo = (link: string) => location.replace(link);
