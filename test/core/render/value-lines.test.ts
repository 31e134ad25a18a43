import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { valueLines } from '../../../functions/core/render/value-lines.ts';

test('a long value is laid out as in a bundle, and a short one stays on its line', () => {
  const tasks = [{ task_key: 'load', depends_on: [{ task_key: 'fetch' }], 'odd: key': 'a\nb' }];
  expect(valueLines('tasks: ', tasks)).toEqual([
    'tasks:',
    '  - task_key: "load"',
    '    depends_on: [{"task_key":"fetch"}]',
    '    "odd: key": "a\\nb"',
  ]);
});

test('the lines read back as the same value', () => {
  const values = fc.jsonValue({ stringUnit: 'grapheme-ascii' }).map((value) => JSON.parse(JSON.stringify(value)));
  fc.assert(
    fc.property(values, (value) => {
      expect(parse(valueLines('field: ', value).join('\n'), { stringKeys: true })).toEqual({ field: value });
    }),
    { seed: 1, numRuns: 100 },
  );
});
