import { accountTargets } from './accounts.ts';
import { byteTargets } from './bytes.ts';
import { callParsers, callServers } from './calls.ts';
import { captureTargets } from './captures.ts';
import { gameDataTargets } from './game-data.ts';
import { inputParsers, inputServers } from './inputs.ts';
import { routeTargets } from './routes.ts';
import { storeParsers, storeServers } from './served-store.ts';
import { socketTargets } from './sockets.ts';
import { textTargets } from './texts.ts';
import { handshakeServers } from './websocket-handshake.ts';

export const parsers = {
  ...byteTargets,
  ...textTargets,
  ...captureTargets,
  ...callParsers,
  ...gameDataTargets,
  ...inputParsers,
  ...storeParsers,
};
export const servers = {
  ...socketTargets,
  ...routeTargets,
  ...callServers,
  ...accountTargets,
  ...storeServers,
  ...inputServers,
  ...handshakeServers,
};
