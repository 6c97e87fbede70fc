import { type ReactNode, useId } from 'react';
import { Icon } from './icon.js';

const showModal = (dialog: HTMLDialogElement | null) => dialog?.showModal();

/** The browser traps the focus, closes the dialog on Escape, and returns the focus afterwards. */
export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose(): void;
  children: ReactNode;
}) {
  const titleId = useId();
  return (
    <dialog ref={showModal} aria-labelledby={titleId} onClose={onClose}>
      <form method="dialog" className="dialog-heading">
        <h2 id={titleId}>{title}</h2>
        <button type="submit" className="button quiet" aria-label="Close">
          <Icon name="close" />
        </button>
      </form>
      {children}
    </dialog>
  );
}
