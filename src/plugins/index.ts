export { Commands, type Command } from './commands.js';
export { Health } from './health.js';
export { defineOperation, Operations, type Operation } from './operations.js';
export { definePlugin, type Context, type Lifecycle, type Module, type Plugin } from './plugin.js';
export { Runtime } from './runtime.js';
export { Scope } from './scope.js';
export { defineService, type Service } from './service.js';
