import type { Json } from '../json.ts';
import { notesOn, valueLines } from './changes.ts';
import type { FieldView } from './views.ts';
import { printable } from './words.ts';

export interface DiffLine {
  readonly sign: '-' | '+';
  /** Printable, and on one line. */
  readonly text: string;
  readonly note?: string;
}

/** A field as lines of a unified diff. A value longer than `longestValue` is given by its size. */
export function diffLines(field: FieldView, longestValue = Number.POSITIVE_INFINITY): DiffLine[] {
  const label = field.path ? `${printable(field.path)}: ` : '';
  const notes = printable(notesOn(field).join(', '));
  const side = (sign: DiffLine['sign'], value: Json | undefined, note: string): DiffLine[] => {
    if (value === undefined) return [];
    const lines = valueLines(value);
    const size = lines.join('\n').length;
    const [first, ...rest] = size > longestValue ? [`(${size} characters)`] : lines;
    return [{ sign, text: label + first, ...(note && { note }) }, ...rest.map((text) => ({ sign, text }))];
  };
  const { before, after } = field;
  if (before === undefined && after === undefined) return [{ sign: '+', text: `${label}(not shown)`, note: notes }];
  return [...side('-', before, after === undefined ? notes : ''), ...side('+', after, notes)];
}
