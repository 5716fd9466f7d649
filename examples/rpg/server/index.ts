import { definePlugin } from 'realmgate';
import { duels } from './duels.js';
import { economy } from './economy.js';
import { heroes } from './heroes.js';
import { social } from './social.js';
import { zones } from './zones.js';

export default definePlugin({ name: 'rpg', modules: [heroes, zones, economy, social, duels] });
