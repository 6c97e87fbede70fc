const PATHS = {
  add: 'M12 5v14M5 12h14',
  attention: 'M12 4 2.5 20h19zM12 10.5v4M12 17.2v.1',
  back: 'm14 6-6 6 6 6',
  camera: 'M3 8h4l2-3h6l2 3h4v11H3zM12 10a3 3 0 1 0 0 6 3 3 0 0 0 0-6',
  close: 'm6 6 12 12M18 6 6 18',
  edit: 'm4 20 1-5L16 4l4 4L9 19zM13.5 6.5l4 4',
  faults: 'M13 3 5 14h6l-1 7 9-11h-6z',
  forward: 'm10 6 6 6-6 6',
  offline: 'M7 18a4.5 4.5 0 0 1-.5-9M10 6a6 6 0 0 1 8 5 3.5 3.5 0 0 1 2.5 5.5M7 18h10M4 4l16 17',
  refresh: 'M19.5 13.5A7.7 7.7 0 1 1 18 7l2 2.5M20 4.5v5h-5',
  report: 'M6 3h9l4 4v14H6zM9.5 12h6M9.5 16h6',
  saved: 'm5 12.5 4.5 4.5L19 7.5',
  signOut: 'M10 4H5v16h5M10 12h10M16 8l4 4-4 4',
  waiting: 'M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17M12 8v4.5l3 1.5',
};

/** Decoration only. The text beside it, or its button's label, carries the meaning. */
export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg className="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
