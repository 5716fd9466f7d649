export { isFilled, readCsv } from './csv.js';
export { isJsonFile, readJsonRows } from './json.js';
