import { byteTargets } from './bytes.ts';
import { routeTargets } from './routes.ts';
import { socketTargets } from './sockets.ts';
import { textTargets } from './texts.ts';

export const parsers = { ...byteTargets, ...textTargets };
export const servers = { ...socketTargets, ...routeTargets };
