export { rankingsModule } from './module.js';
export { defineRanking, Rankings, type Ranking, type Score } from './rankings.js';
