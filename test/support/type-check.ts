import { resolve } from 'node:path';
import ts from 'typescript';

/** What the type checker says of the TypeScript files in these folders, with the project's settings. */
export function typeErrorsIn(...folders) {
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve('.'));
  const files = folders.flatMap((folder) => ts.sys.readDirectory(folder, ['.ts', '.mts']));
  const program = ts.createProgram(files, { ...options, typeRoots: [resolve('node_modules/@types')] });
  const problems = files.flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(file)));
  return problems.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'));
}
