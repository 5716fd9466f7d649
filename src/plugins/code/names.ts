// esbuild renames what two files both declare, and `keepNames` sets each name back. It does so at every creation of a
// function, which takes most of a microsecond. A handler's own closures are spared that here. No position in the code
// moves, so the source map holds.

const HELPER = /^var __name = \(target, value\) => /m;
/** At the top of a file, the bundle assigns to variables that it has declared elsewhere. So this one is in a function. */
const LOCAL_CLOSURE = /^( +)(?:const|let|var) ([\w$]+) = (\/\* @__PURE__ \*\/ __name\()/;
const ENDING = /, "([\w$]+)"\)(?=;$)/;

const blank = (text: string): string => ' '.repeat(text.length);

export function withoutNeedlessNaming(code: string): string {
  const lines = code.replace(HELPER, '$&target.name === value ? target : ').split('\n');
  lines.forEach((line, first) => {
    const [, indent, variable = '', call = ''] = LOCAL_CLOSURE.exec(line) ?? [];
    if (indent === undefined) return;
    let last = first;
    if (line.endsWith('{')) for (last++; lines[last]?.startsWith(`${indent} `);) last++;
    const name = ENDING.exec(lines[last] ?? '')?.[1];
    const isItsEnd = last === first || lines[last] === `${indent}}, "${name}");`;
    // A second variable in the same statement has a call of its own.
    if (!isItsEnd || name === undefined || !variable.startsWith(name) || line.split('__name(').length > 2) return;
    lines[first] = line.replace(call, blank);
    lines[last] = lines[last]?.replace(ENDING, blank) ?? '';
  });
  return lines.join('\n');
}
