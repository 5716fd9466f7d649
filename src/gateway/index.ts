export { Lobby } from './lobby.js';
export { gatewayPlugin } from './plugin.js';
export { gatewayLimits } from './settings.js';
