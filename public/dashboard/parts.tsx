import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { messageOf } from '../../src/wire/index.js';

/** Why something could not be read. */
export const Trouble = ({ error }: { error: unknown }) => (
  <p class="banner bad" role="alert">
    {error !== undefined && messageOf(error)}
  </p>
);

/** The view's search box, which the `/` key reaches. */
export function Search({ label, value, onInput }: { label: string; value: string; onInput: (text: string) => void }) {
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key !== '/' || document.activeElement?.closest('input, textarea, dialog')) return;
      event.preventDefault();
      box.current?.select();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
  return (
    <input
      ref={box}
      type="search"
      maxLength={200}
      aria-label={label}
      placeholder={`${label} ( / )`}
      value={value}
      onInput={({ currentTarget }) => onInput(currentTarget.value)}
    />
  );
}

interface TableProps<Item> {
  label: string;
  items: Item[] | undefined;
  keyOf: (item: Item) => string;
  /** By heading. The first names the row, and the one headed '' holds its buttons. */
  columns: Record<string, (item: Item) => ComponentChildren>;
  empty: string;
}

/** A table, whose rows become cards on a phone. */
export function Table<Item>({ label, items, keyOf, columns, empty }: TableProps<Item>) {
  if (!items?.length) return <p class="panel empty faint">{items ? empty : 'Loading…'}</p>;
  const cells = Object.entries(columns);
  return (
    <table class="panel" aria-label={label}>
      <thead>
        <tr>{cells.map(([heading]) => (heading ? <th scope="col">{heading}</th> : <td />))}</tr>
      </thead>
      <tbody>
        {items.map((item) => (
          <tr key={keyOf(item)}>
            {cells.map(([heading, cell]) => (
              <td data-heading={heading}>{cell(item)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
