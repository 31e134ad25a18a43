import { type Document, LineCounter, parseDocument, type YAMLError } from 'yaml';
import type { Location } from '../../diagnostic.ts';
import type { Report } from '../report.ts';
import type { StoredNode } from '../value/stored.ts';
import { type Allowance, Converter } from './convert-nodes.ts';
import { indentContinuations, type Reindented } from './reindent.ts';
import { explainSyntax, TOO_DEEP } from './syntax-errors.ts';

const MOST_SYNTAX_ERRORS = 5;

/** Every scalar stays text, and what the Databricks CLI lets pass is let pass. */
const OPTIONS = { schema: 'failsafe', uniqueKeys: false, strict: false, prettyErrors: false } as const;

interface Parsed {
  readonly document: Document.Parsed;
  readonly mistakes: readonly YAMLError[];
  locate(offset: number): Location;
  /** From the start of the line with this offset. */
  textFrom(offset: number): string;
}

/** `undefined` after an error. */
export function parseYaml(source: string, file: string, report: Report, left: Allowance): StoredNode | undefined {
  const parsed = parseLeniently(source.replace(/\r\n?/g, '\n'), file);
  if (!parsed) return report.error({ file, line: 1, column: 1 }, ...TOO_DEEP);
  const { document, mistakes, locate, textFrom } = parsed;

  let lastLine = 0;
  for (const mistake of mistakes.slice(0, MOST_SYNTAX_ERRORS)) {
    const at = locate(mistake.pos[0]);
    if (at.line !== lastLine)
      report.error(at, ...explainSyntax(mistake, textFrom(mistake.pos[0]).split('\n', 1)[0] ?? ''));
    lastLine = at.line;
  }
  if (mistakes.length > 0) return undefined;
  for (const {
    pos: [offset],
  } of document.errors) {
    if (!/^(?!---)[ \t]*[^\s#]/m.test(textFrom(offset))) continue;
    report.warn(
      locate(offset),
      'only the first YAML document of a file is read',
      'Remove this "---", or split the file.',
    );
  }
  return new Converter(locate, report, left).convertDocument(document.contents);
}

function parseLeniently(text: string, file: string): Parsed | undefined {
  try {
    const asWritten = parse({ text, shifts: new Map() }, file);
    if (asWritten.mistakes.length === 0) return asWritten;
    const reindented = parse(indentContinuations(text), file);
    return reindented.mistakes.length === 0 ? reindented : asWritten;
  } catch (error) {
    // The parser recurses, and does not catch every overflow of its stack.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function parse({ text, shifts }: Reindented, file: string): Parsed {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { ...OPTIONS, lineCounter });
  return {
    document,
    mistakes: document.errors.filter(({ code }) => code !== 'MULTIPLE_DOCS'),
    locate(offset) {
      const { line, col } = lineCounter.linePos(offset);
      return { file, line: Math.max(line, 1), column: Math.max(col - (shifts.get(line) ?? 0), 1) };
    },
    textFrom: (offset) => text.slice(lineCounter.lineStarts[lineCounter.linePos(offset).line - 1]),
  };
}
