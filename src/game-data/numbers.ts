// Numbers as spreadsheets write them in each country.

export type DecimalMark = '.' | ',';

/** What a file shows of its numbers. */
export interface NumberStyle {
  /** The table's own word for it, which no cell can overrule. */
  declared?: DecimalMark;
  /** The decimal marks of its cells that can be read in only one way. */
  shown: Set<DecimalMark>;
  /** It is JSON or has commas between its cells, where `1.234` normally has a fraction. */
  prefersPoint: boolean;
}

const MARKS = ['.', ','] as const;
const NUMBER = {
  '.': /^[-+]?(?=\.?\d)(?:\d*|[1-9]\d{0,2}(?:[,'’\s]\d{3})+)(?:\.\d*)?(?:e[-+]?\d+)?$/i,
  ',': /^[-+]?(?=,?\d)(?:\d*|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,\d*)?(?:e[-+]?\d+)?$/i,
};

/** The number in JavaScript's spelling, if the text is one when `mark` is the decimal mark. */
function spelledWith(mark: DecimalMark, text: string): string | undefined {
  if (!NUMBER[mark].test(text)) return undefined;
  return mark === '.' ? text.replace(/[,'’\s]/g, '') : text.replace(/[.'’\s]/g, '').replace(',', '.');
}

/** The decimal mark that a cell proves, as `1,5` and `1.234,5` do. */
export function markShownBy(text: string): DecimalMark | undefined {
  if (!/[.,]/.test(text)) return undefined;
  const [mark, other] = MARKS.filter((one) => NUMBER[one].test(text.replace(/^−|\s*%$/g, '')));
  return other ? undefined : mark;
}

function markFor(text: string, { shown, prefersPoint }: NumberStyle): DecimalMark | undefined {
  const marks = new Set(shown);
  if (prefersPoint && text.includes('.')) marks.add('.');
  return marks.size === 1 ? [...marks][0] : undefined;
}

/** The number in JavaScript's spelling. Throws if the text is none, or could be either of two. */
export function spellNumber(typed: string, style: NumberStyle): string {
  if (/^(?:-?\d+|0x[\da-f]+)$/i.test(typed)) return typed;
  const text = typed.replace(/^−/, '-');
  const { declared } = style;
  const [point, comma] = MARKS.map((mark) => ((declared ?? mark) === mark ? spelledWith(mark, text) : undefined));
  if (point !== undefined && comma !== undefined && point !== comma) {
    const mark = markFor(text, style);
    if (mark) return mark === '.' ? point : comma;
    throw new Error(
      `could be ${Number(point)} or ${Number(comma)}. Give the table \`decimal: '.'\` or \`decimal: ','\`.`,
    );
  }
  const spelled = point ?? comma;
  if (spelled !== undefined) return spelled;
  throw new Error(declared ? `is not a number with the decimal mark "${declared}".` : 'is not a number.');
}
