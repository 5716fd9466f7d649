export { CSHARP_MARK, generateCsharp } from './generate.js';
