import { accountTargets } from './accounts.ts';
import { byteTargets } from './bytes.ts';
import { callParsers, callServers } from './calls.ts';
import { captureTargets } from './captures.ts';
import { gameDataTargets } from './game-data.ts';
import { routeTargets } from './routes.ts';
import { storeServers } from './served-store.ts';
import { socketTargets } from './sockets.ts';
import { textTargets } from './texts.ts';

export const parsers = { ...byteTargets, ...textTargets, ...captureTargets, ...callParsers, ...gameDataTargets };
export const servers = { ...socketTargets, ...routeTargets, ...callServers, ...accountTargets, ...storeServers };
