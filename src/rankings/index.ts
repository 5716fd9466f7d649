export { rankingsModule } from './module.js';
export { rankingOperations } from './operations.js';
export { defineRanking, Rankings, type Ranking, type Score, type SeasonChoice } from './rankings.js';
