import { createInterface } from 'node:readline/promises';
import type { TextStyle } from '../../functions/core/render/text.ts';

export interface OutputFlags {
  readonly output?: 'text' | 'json';
}

export const styleOf = (stream: NodeJS.WriteStream): TextStyle => ({ colour: stream.isTTY && !process.env.NO_COLOR });

/** No, where there is nobody to ask. */
export async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  try {
    return /^y(es)?$/i.test((await Promise.race([terminal.question(`${question} [y/N] `), closed])).trim());
  } finally {
    terminal.close();
  }
}
