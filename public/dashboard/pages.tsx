import { useState } from 'preact/hooks';
import { route } from '../admin-api.js';
import { whole } from './format.js';
import { Table, Trouble, type TableProps } from './parts.js';
import { usePolled } from './server.js';

const PAGE_SIZE = 50;
const FIRST_SHOWN = 100;

interface Paging<Item> {
  /** A GET with a query, to which a limit and a page's place are added. */
  line: string;
  /** The `after` that follows an item. Left out, pages go by `offset`. */
  afterOf?: (last: Item) => string | number;
  /** The answer has the first row last. */
  isReversed?: boolean;
  everyMs?: number | 'once';
  /** How many there are on all pages, if that is known. */
  total?: number | undefined;
}

/** A table that reads one page of a list at a time, so that its cost does not grow with the list. */
export function PagedTable<Item>(props: Paging<Item> & Omit<TableProps<Item>, 'items' | 'error'>) {
  const { line, afterOf, isReversed, everyMs = 'once', total, ...table } = props;
  const [path, setPath] = useState<{ line: string; places: string[] }>({ line, places: [] });
  // Another search starts on its first page.
  if (path.line !== line) setPath({ line, places: [] });
  const places = path.line === line ? path.places : [];
  const wanted = `${line}&limit=${PAGE_SIZE + 1}${places.at(-1) ?? ''}`;
  const polled = usePolled<Item[]>(wanted, everyMs);
  const found = isReversed ? polled.data?.toReversed() : polled.data;
  const items = found?.slice(0, PAGE_SIZE);
  const isCurrent = polled.line === wanted;
  const before = places.length * PAGE_SIZE;
  const last = found && found.length > PAGE_SIZE ? items?.at(-1) : undefined;
  const next = last && (afterOf ? route`&after=${afterOf(last)}` : `&offset=${before + PAGE_SIZE}`);
  return (
    <>
      <Trouble error={polled.error} />
      <div aria-busy={!isCurrent && items !== undefined}>
        <Table {...table} items={items} error={polled.error} empty={before ? 'There are no more.' : table.empty} />
      </div>
      {(before > 0 || next) && (
        <div role="group" class="bar end pager" aria-label={`Pages of ${table.label}`}>
          <span class="faint">
            {isCurrent && !!items?.length && `${whole(before + 1)} to ${whole(before + items.length)}`}
            {isCurrent && !!items?.length && total !== undefined && ` of ${whole(total)}`}
          </span>
          <button disabled={before === 0} onClick={() => setPath({ line, places: places.slice(0, -1) })}>
            Previous
          </button>
          <button disabled={!next} onClick={() => isCurrent && next && setPath({ line, places: [...places, next] })}>
            Next
          </button>
        </div>
      )}
    </>
  );
}

/** For a list that starts with its newest: how many rows to show, and a button that shows more of the `found`. */
export function useShowMore() {
  const [shown, setShown] = useState(FIRST_SHOWN);
  const more = (found = 0) =>
    found > shown && (
      <div class="bar end pager">
        <span class="faint">The newest {whole(shown)}</span>
        <button onClick={() => setShown(shown * 2)}>Show more</button>
      </div>
    );
  return [shown, more] as const;
}
