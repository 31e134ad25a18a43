import { type NameTest, nameTest } from './glob.ts';

export type PathTest = (path: string, isFolder?: boolean) => boolean;

interface Rule {
  readonly negated: boolean;
  readonly foldersOnly: boolean;
  /** `undefined` stands for any number of folders. */
  readonly segments: readonly (NameTest | undefined)[];
}

/**
 * The lines of a `.gitignore`, `sync.include` or `sync.exclude`. The last line that matches decides. These are the
 * Databricks CLI's rules, which differ from git's: `a/b` matches at any depth unless `*.` follows a slash, `?` is
 * no wildcard, and `!` can take back a file from a folder that an earlier line matched.
 */
export function patternTest(lines: readonly string[]): PathTest {
  const rules = lines.flatMap(ruleOf);
  if (rules.length === 0) return () => false;
  return (path, isFolder = false) => {
    const names = path.split('/');
    return rules.findLast((rule) => matches(rule, names, isFolder))?.negated === false;
  };
}

function ruleOf(line: string): Rule[] {
  const text = line.trim().replace(/^!/, '');
  if (line.startsWith('#') || text === '' || text === '/') return [];
  const slash = text.indexOf('/');
  const anchored = slash === 0 || (slash > 0 && text.includes('*.', slash));
  const names = text.split('/').filter(Boolean);
  const segments = names.map((name) => (name === '**' ? undefined : nameTest(name.replace(/\\?\?/g, '\\?'))));
  return [
    {
      negated: line.trim().startsWith('!'),
      foldersOnly: text.endsWith('/'),
      segments: anchored ? segments : [undefined, ...segments],
    },
  ];
}

/** Whether the rule matches the path or one of its folders. */
function matches({ segments, foldersOnly }: Rule, names: readonly string[], isFolder: boolean): boolean {
  const usable = foldersOnly && !isFolder ? names.length - 1 : names.length;
  let [segment, name, retrySegment, retryName] = [0, 0, -1, 0];
  while (segment < segments.length) {
    const test = segments[segment];
    if (!test) {
      retrySegment = ++segment;
      retryName = name;
    } else if (name < usable && test(names[name] ?? '')) {
      segment++;
      name++;
    } else if (retrySegment >= 0 && ++retryName < usable) {
      segment = retrySegment;
      name = retryName;
    } else {
      return false;
    }
  }
  return true;
}
