import type { ReactNode } from 'react';

/** Shows its children while there is an error. */
export function ErrorMessage({ error, children }: { error: Error | null; children: ReactNode }) {
  if (!error) return null;
  return (
    <p className="error" role="alert">
      {children}
    </p>
  );
}
