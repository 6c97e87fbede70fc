import type { ReactNode } from 'react';

const focus = (heading: HTMLElement | null) => heading?.focus();

/** The title of a screen. It takes the focus when it appears, as a new page would. */
export function Heading({ level = 2, children }: { level?: 1 | 2; children: ReactNode }) {
  const Tag = `h${level}` as const;
  return (
    <Tag className="title" tabIndex={-1} ref={focus}>
      {children}
    </Tag>
  );
}
