import type { Route } from './http.js';

/** Sends a browser from `/play` to `/play/`. The address is relative, so it holds under a proxy's path prefix. */
export const redirectToFolder = (prefix: string): Pick<Route, 'url' | 'handler'> => ({
  url: prefix.slice(0, -1),
  handler: ({ url }, reply) => reply.redirect(`./${prefix.split('/').at(-2) ?? ''}/${/\?.*/.exec(url)?.[0] ?? ''}`),
});
