// @grafana/schema is types only, so the compiler is the validator: each dashboard becomes an object literal.
import { fileURLToPath } from 'node:url';

import ts from 'typescript';

// Must be refused. If it is not, the schema's types have failed to resolve and anything would pass.
const misfit = JSON.stringify({
  schemaVersion: 1,
  annotations: { list: [] },
  panels: [{ type: 'stat', options: { colorMode: 'no such mode' } }],
});

// Takes JSON text by file name, and returns what is wrong with it.
export function schemaProblems(files: Map<string, string>): string[] {
  const pathOf = (name: string): string => fileURLToPath(new URL(`../src/${name}.ts`, import.meta.url));
  const sources = new Map(
    [...files, ['misfit', misfit] as const].map(([name, json]) => [
      pathOf(name),
      `export const dashboard: import('./schema.js').DashboardJson = ${json};`,
    ]),
  );
  const options = { strict: true, skipLibCheck: true, module: ts.ModuleKind.NodeNext, types: [] };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => sources.get(path) ?? ts.sys.readFile(path);
  const program = ts.createProgram([...sources.keys()], options, host);

  const problemsOf = (name: string): string[] =>
    program.getSemanticDiagnostics(program.getSourceFile(pathOf(name))).map(({ file, start, messageText }) => {
      const line = (file?.getLineAndCharacterOfPosition(start ?? 0).line ?? 0) + 1;
      return `${name}:${String(line)}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`;
    });
  if (problemsOf('misfit').length === 0) return ['the schema check accepts an invalid dashboard'];
  return [...files.keys()].flatMap(problemsOf);
}
