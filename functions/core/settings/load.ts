import { LineCounter, parseDocument, type YAMLError } from 'yaml';
import type { Diagnostic, Location } from '../diagnostic.ts';
import { InvalidInput } from '../errors.ts';
import { crossCheck } from './cross-check.ts';
import { explainIssues } from './mistakes.ts';
import { readAs } from './read-yaml.ts';
import { Settings } from './schema.ts';
import { decode } from './text.ts';

/** Reads brickwright.yml. Throws `InvalidInput` with every mistake in it, in the order of the file. */
export function parseSettings(content: Uint8Array | string, file: string): Settings {
  const lineCounter = new LineCounter();
  const locate = (offset: number): Location => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line: Math.max(line, 1), column: Math.max(col, 1) };
  };
  const document = parseDocument(decode(content), { lineCounter, merge: true, prettyErrors: false });
  if (document.errors.length > 0) {
    throw new InvalidInput(document.errors.map((error) => syntaxError(error, locate(error.pos[0]))));
  }

  const { value, offsetOf, mistakes: unreadable } = readAs(Settings, document);
  const parsed = Settings.safeParse(value);
  // What could not be read has left holes, which are no further mistakes.
  const mistakes =
    unreadable.length > 0 ? unreadable : [...explainIssues(parsed.error?.issues ?? [], value), ...crossCheck(value)];
  if (parsed.success && mistakes.length === 0) return parsed.data;

  const placed = mistakes.map((mistake) => ({ ...mistake, offset: offsetOf(mistake) }));
  throw new InvalidInput(
    placed
      .sort((a, b) => a.offset - b.offset)
      .map(({ summary, hint, offset }) => ({ severity: 'error', summary, hint, at: locate(offset) })),
  );
}

const SYNTAX_HINTS: Partial<Record<YAMLError['code'], string>> = {
  DUPLICATE_KEY: 'Remove or rename one of the two keys.',
  MULTIPLE_DOCS: 'Remove the "---" line, so that the file is one document.',
  TAB_AS_INDENT: 'Indent with spaces.',
};

const syntaxError = ({ code, message }: YAMLError, at: Location): Diagnostic => ({
  severity: 'error',
  summary: `invalid YAML: ${code === 'MULTIPLE_DOCS' ? 'the file holds more than one document' : message}`,
  hint:
    SYNTAX_HINTS[code] ??
    'Check the indentation, and quote any value that starts with one of * @ & ! { [ or holds ": ".',
  at,
});
