const LONGEST_NAME = 100;
const MOST_CANDIDATES = 2000;

/** The known name that `word` is most likely a slip for. */
export function closest(word: string, known: Iterable<string>): string | undefined {
  if (word.length > LONGEST_NAME) return undefined;
  const plain = (name: string): string => name.toLowerCase().replace(/[_-]/g, '');
  const wanted = plain(word);
  let best: string | undefined;
  let bound = Math.min(3, Math.ceil(wanted.length / 4)) + 1;
  for (const name of [...known].slice(0, MOST_CANDIDATES)) {
    if (Math.abs(plain(name).length - wanted.length) >= bound) continue;
    const distance = editDistance(wanted, plain(name));
    if (distance < bound) [best, bound] = [name, distance];
  }
  return best;
}

export function didYouMean(word: string, known: Iterable<string>, otherwise: string): string {
  const suggestion = closest(word, known);
  return suggestion === undefined ? otherwise : `Did you mean "${suggestion}"?`;
}

/** Two swapped neighbours count as one edit. */
function editDistance(a: string, b: string): number {
  let older: number[] = [];
  let above = Array.from({ length: b.length + 1 }, (_, column) => column);
  const cell = (row: number[], column: number): number => row[column] ?? Infinity;
  for (let i = 0; i < a.length; i += 1) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j += 1) {
      const swap = a[i] === b[j - 1] && a[i - 1] === b[j] ? cell(older, j - 1) + 1 : Infinity;
      row.push(Math.min(cell(row, j) + 1, cell(above, j + 1) + 1, cell(above, j) + (a[i] === b[j] ? 0 : 1), swap));
    }
    [older, above] = [above, row];
  }
  return cell(above, b.length);
}
