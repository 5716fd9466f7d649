import type { ComponentChild } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { SharedState } from './shared-state.js';

interface Shown {
  title: string;
  /** Made once, when it opens. So nothing that arrives later can touch what is being typed. */
  content: ComponentChild;
}

const shown = new SharedState<(Shown & { key: number }) | undefined>(undefined);
let openedSoFar = 0;

export const openDialog = (dialog: Shown): void => void (shown.value = { ...dialog, key: ++openedSoFar });
export const closeDialog = (): void => void (shown.value = undefined);

function Dialog({ title, content }: Shown) {
  const box = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = box.current;
    dialog?.showModal();
    // Closing, unlike removing, gives the focus back to where it was.
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={box} class="panel" aria-labelledby="dialog-title" onCancel={closeDialog}>
      <h2 id="dialog-title">{title}</h2>
      {content}
    </dialog>
  );
}

/** The one dialog that is open, if any. */
export function Dialogs() {
  const dialog = shown.use();
  return dialog ? <Dialog key={dialog.key} title={dialog.title} content={dialog.content} /> : null;
}
