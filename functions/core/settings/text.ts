export function decode(content: Uint8Array | string): string {
  if (typeof content === 'string') return content.replace(/^\uFEFF/, '');
  const encoding = content[0] === 0xff ? 'utf-16le' : content[0] === 0xfe ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(content);
}

export const closest = (word: string, known: readonly string[]): string | undefined =>
  known.find((candidate) => candidate.toLowerCase().startsWith(word.toLowerCase().slice(0, 4)));
