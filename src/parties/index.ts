export { Parties, type Party } from './parties.js';
