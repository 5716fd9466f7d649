import { byteTargets } from './bytes.ts';
import { callParsers, callServers } from './calls.ts';
import { routeTargets } from './routes.ts';
import { socketTargets } from './sockets.ts';
import { textTargets } from './texts.ts';

export const parsers = { ...byteTargets, ...textTargets, ...callParsers };
export const servers = { ...socketTargets, ...routeTargets, ...callServers };
