import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Report } from '../../../functions/core/bundle/report.ts';
import { BUNDLE_SHAPE } from '../../../functions/core/bundle/schema/bundle-shape.ts';
import { merge } from '../../../functions/core/bundle/value/merge.ts';
import { fromJson, toJson } from '../../../functions/core/bundle/value/value.ts';
import { stringifyJson } from '../../../functions/core/json.ts';
import { NAMED, NOTEBOOK, read, resolved } from './read.ts';

const runs = (numRuns) => ({ seed: 20_260_101, numRuns });

const { layer } = fc.letrec((tie) => ({
  layer: fc.record(
    {
      a: fc.integer(),
      b: fc.option(fc.string()),
      list: fc.array(fc.nat(), { maxLength: 3 }),
      inner: fc.option(tie('layer'), { maxDepth: 3 }),
    },
    { requiredKeys: [] },
  ),
}));

const merged = (...layers) =>
  toJson(
    merge(
      layers.map((json) => fromJson(json, { file: 'f', line: 1, column: 1 })),
      new Report(),
    ),
  );

test('merging does not depend on how the layers are grouped, and an empty layer changes nothing', () => {
  fc.assert(
    fc.property(layer, layer, layer, (a, b, c) => {
      expect(merged(merged(a, b), c)).toEqual(merged(a, b, c));
      expect(merged(a, merged(b, c))).toEqual(merged(a, b, c));
      expect(merged({}, a, null)).toEqual(a);
    }),
    runs(200),
  );
});

test('in a merge the last scalar that is set wins, and lists keep every item in order', () => {
  fc.assert(
    fc.property(fc.array(layer, { minLength: 1, maxLength: 5 }), (layers) => {
      const { b, list = [] } = merged(...layers);
      expect(b ?? undefined).toBe(layers.findLast((one) => typeof one.b === 'string')?.b);
      expect(list).toEqual(layers.flatMap((one) => one.list ?? []));
    }),
    runs(200),
  );
});

test('a task is the same however its fields are split between the bundle and a target', async () => {
  const fields = fc.record(
    { description: fc.lorem(), timeout_seconds: fc.nat(), max_retries: fc.nat() },
    { requiredKeys: [] },
  );
  const tasks = fc.array(
    fc.tuple(fc.constantFrom('a', 'b', 'c'), fields).map(([task_key, rest]) => ({ task_key, ...rest })),
    { maxLength: 5 },
  );
  await fc.assert(
    fc.asyncProperty(tasks, tasks, async (base, override) => {
      const section = (list) => stringifyJson({ jobs: { j: { tasks: list } } });
      const { config } = await resolved(`resources: ${section(base)}\ntargets: {t: {resources: ${section(override)}}}`);
      const ofKey = (key) => [...base, ...override].filter(({ task_key }) => task_key === key);
      const expected = ['a', 'b', 'c'].map(ofKey).filter((parts) => parts.length > 0);
      expect(config.j.tasks).toEqual(expected.map((parts) => Object.assign({}, ...parts)));
    }),
    runs(60),
  );
});

test('variables that refer to each other read as if each were written out, in any order', async () => {
  const piece = fc.oneof(fc.nat(), fc.string({ unit: fc.constantFrom(...'ab $&}"\\é0\n'), maxLength: 4 }));
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(piece, { maxLength: 3 }), { minLength: 1, maxLength: 6 }),
      fc.boolean(),
      async (all, reversed) => {
        const texts = [];
        const entries = all.map((pieces, index) => {
          const spell = (referTo) =>
            pieces.map((one) => (typeof one === 'string' ? one : index ? referTo(one % index) : '')).join('');
          texts.push(spell((other) => texts[other]));
          return [`v${index}`, { default: spell((other) => `\${var.v${other}}`) }];
        });
        const variables = stringifyJson(Object.fromEntries(reversed ? entries.reverse() : entries));
        const { config } = await resolved(
          `variables: ${variables}\nresources: {jobs: {j: {tags: {t: "\${var.v${all.length - 1}}"}}}}`,
        );
        expect(config.j.tags.t).toBe(texts.at(-1));
      },
    ),
    runs(100),
  );
});

async function expectConfigOrErrors(content) {
  const { bundle, errors, diagnostics } = await read(
    { 'databricks.yml': content, 'a.py': NOTEBOOK, 'd/b.json': '{}' },
    { validating: true },
  );
  expect(bundle === undefined).toBe(errors.length > 0);
  for (const { summary, hint, at = { line: 1, column: 1 } } of diagnostics) {
    expect(summary && hint && at.line >= 1 && at.column >= 1).toBe(true);
  }
}

test('any bytes yield a config or errors', async () => {
  const token = fc.constantFrom(
    ...'\n \t-:[]{},&*!|>"\'#%?a'.split(''),
    '\n  ',
    ': ',
    '<<: ',
    '&a ',
    '*a',
    '---',
    '${var.a}',
    'resources',
    'include',
    NAMED,
  );
  const text = fc.array(token, { maxLength: 40, size: 'max' }).map((tokens) => tokens.join(''));
  await fc.assert(fc.asyncProperty(fc.oneof(text, text, fc.uint8Array()), expectConfigOrErrors), runs(500));
});

const ODD_VALUES = [
  null,
  true,
  0,
  1.5,
  '',
  '.',
  '..',
  '/',
  'a',
  'a.py',
  'd/*',
  'd/b.json',
  '-r a',
  '[',
  'development',
  'whl',
  [],
  [null],
  {},
];
const REFERENCES = [
  'var.a',
  'var.a[0]',
  'var',
  'bundle',
  'workspace.root_path',
  'resources',
  'resources.jobs.a.id',
  'resources.volumes.a.volume_path',
  'artifacts.a.path',
];

/** Mostly of the right shape, so that it gets as far as the later passes. */
function configOf(shape, pick, depth = 0) {
  const odd = () => (pick(3) > 0 ? ODD_VALUES[pick(ODD_VALUES.length)] : `\${${REFERENCES[pick(REFERENCES.length)]}}`);
  if (depth > 8 || (depth > 0 && pick(12) === 0)) return odd();
  if (shape.type === 'list') return Array.from({ length: pick(3) }, () => configOf(shape.item, pick, depth + 1));
  if (shape.type === 'map') return { [pick(4) > 0 ? 'a' : `k${pick(99)}`]: configOf(shape.item, pick, depth + 1) };
  if (shape.type !== 'object') return odd();
  const fields = [...shape.fields].filter(
    ([name]) => name === 'resources' || (name !== 'include' && pick(depth + 3) === 0),
  );
  return Object.fromEntries(fields.map(([name, part]) => [name, configOf(part, pick, depth + 1)]));
}

test('any config, however wrong, yields a config or errors', async () => {
  await fc.assert(
    fc.asyncProperty(fc.noShrink(fc.infiniteStream(fc.noBias(fc.nat()))), (numbers) => {
      const config = configOf(BUNDLE_SHAPE, (bound) => numbers.next().value % bound);
      return expectConfigOrErrors(stringifyJson({ bundle: { name: 'shop' }, ...config }));
    }),
    runs(150),
  );
});
