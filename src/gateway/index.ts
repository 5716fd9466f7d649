export { Lobby } from './lobby.js';
export { Pages, pagesModule } from './pages.js';
export { gatewayPlugin } from './plugin.js';
export { gatewayLimits } from './settings.js';
