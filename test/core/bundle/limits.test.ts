import { expect, test } from 'vitest';
import { NAMED, read } from './read.ts';

const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index, index + 1)).join('\n');
const variables = (count, value) =>
  `variables:\n  v0: {default: some text}\n${lines(count, (before, index) => `  v${index}: {default: ${value(`\${var.v${before}}`)}}`)}`;

test.each([
  ['a huge file', () => `#${'x'.repeat(2 ** 22)}`, 'databricks.yml is larger than 4 MiB'],
  ['deep nesting', () => `a: ${'['.repeat(101)}${']'.repeat(101)}`, 'nested more than 100 levels deep'],
  [
    'nesting beyond the stack',
    () => `a: ${'['.repeat(20_000)}${']'.repeat(20_000)}`,
    'nested more than 100 levels deep',
  ],
  [
    'nesting through aliases',
    () => `a0: &a0 x\n${lines(110, (a, b) => `a${b}: &a${b} [*a${a}]`)}`,
    'nested more than 100 levels deep',
  ],
  [
    'multiplying aliases',
    () => `a0: &a0 [x]\n${lines(40, (a, b) => `a${b}: &a${b} [*a${a}, *a${a}]`)}`,
    'more than 1,000,000 values',
  ],
  [
    'many aliases of a long text',
    () => `a: &a ${'x'.repeat(100_000)}\nb: [${'*a, '.repeat(600)}]`,
    'more than 32 MiB of text',
  ],
  ['doubling text', () => variables(60, (reference) => `"${reference}${reference}"`), 'grow by more than 32 MiB'],
  [
    'doubling lists',
    () => variables(60, (reference) => `["${reference}", "${reference}"]`),
    'grow by more than 32 MiB',
  ],
  [
    'an endless chain',
    () => `variables:\n${lines(200, (a, b) => `  v${a}: {default: "\${var.v${b}}"}`)}`,
    'more than 100 references',
  ],
  [
    'a huge preset on many jobs',
    () =>
      `presets: {name_prefix: ${'x'.repeat(100_000)}}\nresources:\n  jobs:\n${lines(400, (index) => `    j${index}: {}`)}`,
    'grow by more than 32 MiB',
  ],
])('%s is refused by its limit', async (_, yaml, error) => {
  expect((await read(yaml())).errors).toEqual([expect.stringContaining(error)]);
});

test('too many included files are refused before they are read', async () => {
  const included = Array.from({ length: 5001 }, (_, index) => [`r/${index}.yml`, '{']);
  const { errors } = await read({ 'databricks.yml': `${NAMED}include: [r/*.yml]`, ...Object.fromEntries(included) });
  expect(errors).toEqual(['the bundle includes more than 5,000 files']);
});

test('an anchor may be used by a thousand jobs', async () => {
  const { bundle } = await read(
    `x: &x {tags: {a: b}}\nresources:\n  jobs:\n${lines(1000, (index) => `    j${index}: *x`)}`,
  );
  expect(bundle.resources).toHaveLength(1000);
});

test('a flood of warnings is cut short, and hides no error', async () => {
  const { warnings, errors } = await read(`${lines(300, (index) => `field${index}: 1`)}\nrun_as: {}`);
  expect(warnings).toHaveLength(201);
  expect(warnings.at(-1)).toBe('only the first 200 warnings are shown');
  expect(errors).toEqual([expect.stringContaining('run_as')]);
});

test('too many files are refused', async () => {
  const files = Array.from({ length: 100_000 }, (_, index) => [`data/${index}`, '']);
  const { errors } = await read({ 'databricks.yml': NAMED, ...Object.fromEntries(files) });
  expect(errors).toEqual(['the bundle has more than 100,000 files']);
});
