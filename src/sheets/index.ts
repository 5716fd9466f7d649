export { isFilled, readCsv, type Csv } from './csv.js';
export { isJsonFile, lineAt, readJsonRows, type JsonRow } from './json.js';
