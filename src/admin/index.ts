export { Admin } from './admin.js';
export { auditLogModule, auditOperations } from './audit-log.js';
export { tokenOperations, type Operator } from './named-tokens.js';
export { LINK_MINUTES } from './sign-in-links.js';
export { adminPlugin } from './plugin.js';
export { findToken, TOKEN_FILE } from './token.js';
