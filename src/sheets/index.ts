export { isFilled, readCsv, type Csv } from './csv.js';
export { isJsonFile, readJsonRows, type JsonRow } from './json.js';
