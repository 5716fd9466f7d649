// CSV as spreadsheets save it.
import Papa from 'papaparse';

export interface Csv {
  delimiter: string;
  /** Every row of the file, empty ones too, parsed as they are taken. Cells are trimmed. */
  rows: Iterable<string[]>;
  /** The index of the row that is most like a header, or -1 if none is. */
  headerAt: number;
}

const DELIMITERS = [',', ';', '\t', '|'];
/** How far down the header may be. */
const PREVIEW_ROWS = 30;
const BATCH_ROWS = 1000;
const SEP_LINE = /^"?sep=(.)"?[,;\t]*$/im;

/** Whether a row has more than a title or a note in it. */
export const isFilled = (cells: string[]): boolean => cells.filter(Boolean).length > 1;

/** Papa leaves the quotes on a cell if a space comes before them, as in `1, "Sword"`. */
function trimmed(cell: string): string {
  const text = cell.trim();
  const isQuoted = cell.startsWith(' ') && /^"(?:[^"]|"")*"$/.test(text);
  return isQuoted ? text.slice(1, -1).replaceAll('""', '"').trim() : text;
}

/** Papa's own guess is thrown by a title above the header, and by commas in the text of every row. */
function findHeader(text: string, delimiters: string[], rateHeader: (cells: string[]) => number): Omit<Csv, 'rows'> {
  const trials = delimiters.map((delimiter) => {
    const { data } = Papa.parse<string[]>(text, { delimiter, preview: PREVIEW_ROWS, fastMode: false });
    const rows = data.map((cells) => cells.map(trimmed));
    const ratings = rows.map(rateHeader);
    const rating = Math.max(0, ...ratings);
    return { delimiter, rating, headerAt: rating ? ratings.indexOf(rating) : -1, filled: rows.filter(isFilled).length };
  });
  return trials.reduce((best, other) =>
    (other.rating - best.rating || other.filled - best.filled) > 0 ? other : best,
  );
}

function* rowsOf(text: string, delimiter: string): Generator<string[]> {
  for (let [start, count] = [0, 0]; start < text.length;) {
    const options = { delimiter, newline: '\n', preview: BATCH_ROWS, fastMode: false } as const;
    const { data, errors, meta } = Papa.parse<string[]>(text.slice(start), options);
    if (errors[0]) throw new Error(`Row ${count + (errors[0].row ?? 0) + 1}: ${errors[0].message}.`);
    for (const cells of data) yield cells.map(trimmed);
    start += meta.cursor;
    count += data.length;
  }
}

/** `rateHeader` says how much a row looks like the header, with 0 for not at all. */
export function readCsv(content: string, rateHeader: (cells: string[]) => number): Csv {
  // Files that were joined have a byte-order mark at each seam.
  const whole = content.replace(/\r\n?/g, '\n').replaceAll('\uFEFF', '');
  const [sepLine = '', named] = SEP_LINE.exec(whole.split('\n', 1).join()) ?? [];
  const text = whole.slice(sepLine.length);
  const { delimiter, headerAt } = findHeader(text, named ? [named] : DELIMITERS, rateHeader);
  return { delimiter, rows: rowsOf(text, delimiter), headerAt };
}
