import { SharedState } from './shared-state.js';

function read(): { view: string; query: URLSearchParams } {
  const [view = '', query] = location.hash.slice(1).split('?');
  return { view, query: new URLSearchParams(query) };
}

/** The view that the address names, as in `#sessions?channel=aurora-1`. */
export const place = new SharedState(read());

addEventListener('hashchange', () => (place.value = read()));
