import { Processes } from '../directory/index.js';
import { handlePluginOperations, type Module, type Plugin } from '../plugins/index.js';

const module: Module = (context) => ({
  init: () => handlePluginOperations(context, context.use(Processes).self),
});

export const consolePlugin: Plugin = { name: 'console', modules: [module] };
