const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'`;
const KEY = String.raw`(?:${QUOTED}|[^\s"'[{#].*?):[ \t]+`;
/** A line up to the first character of its value. */
const LEAD = new RegExp(String.raw`^( *(?:- +)*)(${KEY})?(?:[&!]\S+ +)*`);
/** Where a quote opens a text, and is not a character inside a plain one. */
const BEFORE_QUOTE = /^$|[[{,:?]/;
/** Keeps a hostile file from growing by much. */
const WIDEST_INDENT = 60;
const LONGEST_LEAD = 2000;

export interface Reindented {
  readonly text: string;
  /** How many spaces were added, by line number. */
  readonly shifts: ReadonlyMap<number, number>;
}

/**
 * YAML wants the later lines of a quoted text, a `[…]` or a `{…}` indented beyond their key. The Databricks CLI does
 * not, so bundles have such lines. Indenting them changes no value.
 */
export function indentContinuations(text: string): Reindented {
  const shifts = new Map<number, number>();
  let open: OpenValue | undefined;
  let blockParent: number | undefined;
  const lines = text.split('\n').map((line, index) => {
    const indent = line.search(/[^ ]/);
    if (open) {
      const shift = indent < 0 ? 0 : Math.max(open.indent - indent, 0);
      if (open.closesIn(line)) open = undefined;
      shifts.set(index + 1, shift);
      return ' '.repeat(shift) + line;
    }
    if (indent < 0 || (blockParent !== undefined && indent > blockParent)) return line;
    const [lead = '', dashes = '', key] = LEAD.exec(line.slice(0, LONGEST_LEAD)) ?? [];
    const value = line.slice(lead.length);
    blockParent = /^[|>]/.test(value) ? (key ? dashes.length : indent) : undefined;
    if (/^["'[{]/.test(value) && dashes.length < WIDEST_INDENT) open = new OpenValue(dashes.length + 1);
    if (open?.closesIn(value)) open = undefined;
    return line;
  });
  return { text: lines.join('\n'), shifts };
}

class OpenValue {
  #depth = 0;
  #quote = '';
  #previous = '';

  constructor(readonly indent: number) {}

  closesIn(line: string): boolean {
    for (let offset = 0; offset < line.length; offset += 1) {
      const character = line.charAt(offset);
      if (this.#quote) {
        const isEscape = this.#quote === '"' ? character === '\\' : line.startsWith("''", offset);
        if (isEscape) offset++;
        else if (character === this.#quote) this.#quote = '';
      } else if (character === '#' && line.charAt(offset - 1).trim() === '') {
        break;
      } else if ('"\''.includes(character) && BEFORE_QUOTE.test(this.#previous)) {
        this.#quote = character;
      } else if ('[{'.includes(character)) {
        this.#depth++;
      } else if (']}'.includes(character)) {
        this.#depth--;
      }
      if (character.trim()) this.#previous = character;
      if (!this.#quote && this.#depth === 0) return true;
    }
    return false;
  }
}
