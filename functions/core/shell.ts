/** Text as one word of a POSIX shell command. */
export const shellWord = (text: string): string =>
  /^[\w@%+=:,./][\w@%+=:,./-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

/** A `brickwright` command that a person can paste. */
export const command = (...words: readonly (string | number)[]): string =>
  ['brickwright', ...words.map((word) => (/^--[a-z-]+$/.test(`${word}`) ? word : shellWord(`${word}`)))].join(' ');
