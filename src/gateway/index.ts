export { Lobby, type LobbyHandler } from './lobby.js';
export { gatewayPlugin } from './plugin.js';
export { gatewayLimits } from './settings.js';
