export { Admin } from './admin.js';
export { adminPlugin } from './plugin.js';
export { TOKEN_FILE } from './token.js';
