/** Text in UTF-8 or UTF-16, without its byte order mark. `undefined` if it is neither. */
export function decodeText(content: Uint8Array): string | undefined {
  const [first, second] = content;
  const isLittle = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
  const isBig = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
  try {
    return new TextDecoder(isLittle ? 'utf-16le' : isBig ? 'utf-16be' : 'utf-8', { fatal: true }).decode(content);
  } catch {
    return undefined;
  }
}

/** The first line with a byte that UTF-8 does not allow. */
export const firstUnreadableLine = (content: Uint8Array): number =>
  new TextDecoder().decode(content).split('\uFFFD', 1)[0]?.split('\n').length ?? 1;
