type TableRow = Record<string, unknown>;

const MOST_ROWS = 1000;
/** Takes two columns on a terminal. */
const WIDE = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}！-｠]/gu;
/** Players choose some of this text, and must not steer the operator's terminal with it. */
const CONTROL = /[\p{Cc}\p{Bidi_Control}]/gu;

const isRow = (value: unknown): value is TableRow =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const widthOf = (text: string) => text.replace(WIDE, '..').length;

function textOf(value: unknown): string {
  if (value === null || value === undefined) return '-';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (Array.isArray(value) && !value.some(isRow)) return value.map(textOf).join(', ') || '-';
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return text.replace(CONTROL, (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Lines of aligned columns. Numbers keep to the right. */
export function alignColumns(rows: unknown[][]): string {
  const texts = rows.map((row) => row.map(textOf));
  const widths = (texts[0] ?? []).map((_, column) => Math.max(...texts.map((row) => widthOf(row[column] ?? ''))));
  const isNumeric = widths.map(
    (_, column) => rows.length > 1 && rows.slice(1).every((row) => typeof row[column] === 'number'),
  );
  const cell = (text: string, column: number) => {
    const gap = ' '.repeat((widths[column] ?? 0) - widthOf(text));
    return isNumeric[column] ? gap + text : text + gap;
  };
  return texts.map((row) => row.map(cell).join('  ').trimEnd()).join('\n');
}

/** A list as a table, and an object as a line for each key. */
export function formatOutput(output: unknown, columns?: string[]): string {
  if (isRow(output)) {
    const keys = columns ?? Object.keys(output);
    return keys.map((key) => `${textOf(key)}: ${textOf(output[key])}`).join('\n');
  }
  if (!Array.isArray(output) || !output.every(isRow)) return textOf(output);
  if (output.length === 0) return 'None.';
  const rows = output.slice(0, MOST_ROWS);
  const keys = columns ?? [...new Set(rows.flatMap((row) => Object.keys(row)))];
  const table = alignColumns([keys.map((key) => key.toUpperCase()), ...rows.map((row) => keys.map((key) => row[key]))]);
  return output.length > MOST_ROWS ? `${table}\nand ${output.length - MOST_ROWS} more` : table;
}
