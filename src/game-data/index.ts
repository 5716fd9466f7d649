export { defineTable, type RowOf, type TableDeclaration } from './declaration.js';
export { GameData, GameDataFiles, gameDataOperations, type Table } from './game-data.js';
export { gameDataModule } from './module.js';
