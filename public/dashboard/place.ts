import { SharedState } from './shared-state.js';

function read(): { view: string; query: URLSearchParams } {
  const [view = '', query] = location.hash.slice(1).split('?');
  return { view, query: new URLSearchParams(query) };
}

/** The view that the address names, as in `#sessions?channel=aurora-1`. */
export const place = new SharedState(read());

addEventListener('hashchange', () => {
  place.value = read();
  // What a row's link opens is shown above the table.
  scrollTo(0, 0);
});
