import { fileURLToPath } from 'node:url';
import ts from 'typescript';

/** What the type checker says of a plugin with this source. */
export function typeFaultsOf(text) {
  const file = fileURLToPath(new URL('../../examples/plugin.ts', import.meta.url));
  const options = {
    strict: true,
    skipLibCheck: true,
    types: [],
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.NodeNext,
  };
  const host = ts.createCompilerHost(options);
  const { readFile } = host;
  host.readFile = (name) => (name === file ? text : readFile(name));
  const program = ts.createProgram([file], options, host);
  const faults = program.getSemanticDiagnostics(program.getSourceFile(file));
  return faults.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'));
}
