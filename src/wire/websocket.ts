/** The gateway's plain WebSockets, relative to its URL. */
export const WEBSOCKET_PATHS = { play: 'lobby/play', watch: 'lobby/watch' } as const;

/** The close code for a watcher that has asked too often. */
export const TRY_AGAIN_LATER = 1013;

/** The `ws:` or `wss:` URL of a path. `gateway` ends with a slash. */
export const webSocketUrl = (gateway: URL | string, path: string): string =>
  new URL(path, gateway).href.replace(/^http/, 'ws');

/** Where a channel takes tickets by WebSocket. */
export const playUrl = (gateway: URL | string, channel: string): string =>
  webSocketUrl(gateway, `${WEBSOCKET_PATHS.play}?${new URLSearchParams({ channel }).toString()}`);
