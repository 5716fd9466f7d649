/** Finds the text of a template (`|`), or the name (`^`) or second name (`@`) of a map, item, NPC or skill. */
export type TemplateLookup = (sigil: '|' | '^' | '@', id: number) => string | undefined;

/** A run of text in one colour, `#rrggbb`. Line breaks are `\n`. */
export interface TextSpan {
  text: string;
  color?: string;
}

/** A template with its parameters filled in. */
export interface RenderedTemplate {
  /** With its markup still in it. */
  text: string;
  /** Without colours, and with `\n` for line breaks. */
  plain: string;
  spans: TextSpan[];
}

// Four bars are matched first, so that the last of them is not taken for a sigil before a digit.
const PLACEHOLDER = /\|{4}|([$&|^@])(\d{1,2})/g;
const COLOR_MARK = /`\+C0x([\da-fA-F]{6})`-C|`=C/;
const LINE_BREAK = /`N|\|{4}/g;

/**
 * Fills in a Feather template in one pass, then reads its markup. A placeholder with no parameter stays as it is, and
 * an id that `lookup` does not know shows as `#id`.
 */
export function renderTemplate(
  template: string,
  params: readonly (number | string)[],
  lookup?: TemplateLookup,
): RenderedTemplate {
  const text = template.replace(PLACEHOLDER, (whole, sigil?: string, index?: string) => {
    const value = params[Number(index) - 1];
    if (typeof value !== 'number') return value ?? whole;
    if (sigil === '|' || sigil === '^' || sigil === '@') return lookup?.(sigil, value) ?? `#${value}`;
    return sigil === '&' ? (value >>> 0).toString(16) : String(value);
  });
  const spans = spansOf(text);
  return { text, plain: spans.map((span) => span.text).join(''), spans };
}

function spansOf(text: string): TextSpan[] {
  // Splitting leaves each mark's colour, if it has one, before the run of text that follows it.
  const parts: (string | undefined)[] = text.split(COLOR_MARK);
  const spans: TextSpan[] = [];
  for (let index = 0; index < parts.length; index += 2) {
    const run = parts[index]?.replace(LINE_BREAK, '\n');
    const color = parts[index - 1]?.toLowerCase();
    if (run) spans.push(color ? { text: run, color: `#${color}` } : { text: run });
  }
  return spans;
}
