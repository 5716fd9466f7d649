import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../src/wire/index.js';

/** Why something could not be read. */
export const Trouble = ({ error }: { error: unknown }) => (
  <p class="banner bad" role="alert">
    {error !== undefined && messageOf(error)}
  </p>
);

const TYPING_MS = 200;

/** What is typed in a search box, and what to ask the server for, which follows it at each pause in the typing. */
export function useSearch(first = ''): [box: { value: string; onInput: (text: string) => void }, sought: string] {
  const [value, onInput] = useState(first);
  const [sought, setSought] = useState(first);
  useEffect(() => {
    const timer = setTimeout(setSought, TYPING_MS, value.trim());
    return () => clearTimeout(timer);
  }, [value]);
  return [{ value, onInput }, sought];
}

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

interface ChoiceProps {
  label: string;
  value: string;
  choices: string[];
  onChoose: (choice: string) => void;
}

/** A choice among names. The present one is offered even if it is not among them. */
export const Choice = ({ label, value, choices, onChoose }: ChoiceProps) => (
  <select aria-label={label} value={value} onChange={({ currentTarget }) => onChoose(currentTarget.value)}>
    {[...new Set([...choices, value])].map((choice) => (
      <option key={choice} value={choice}>
        {choice}
      </option>
    ))}
  </select>
);

export interface TableProps<Item> {
  label: string;
  items: Item[] | undefined;
  keyOf: (item: Item) => string;
  /** By heading. The first names the row, and the one headed '' holds its buttons. */
  columns: Record<string, (item: Item) => ComponentChildren>;
  empty: string;
  /** Why the items could not be read, if so. */
  error?: unknown;
}

/** A table, whose rows become cards on a phone. */
export function Table<Item>({ label, items, keyOf, columns, empty, error }: TableProps<Item>) {
  if (!items && error !== undefined) return null;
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
