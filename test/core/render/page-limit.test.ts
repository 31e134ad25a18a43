import { expect, test } from 'vitest';
import { previewAsHtml, runAsHtml } from '../../../functions/core/render/page.ts';
import { bundle, change, failedRun, plan, preview, START, step } from './views.ts';

const LIMIT = 6 * 2 ** 20 - 4096;
const sizeOf = (page: string) => Buffer.byteLength(JSON.stringify(page));
const many = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));
const costly = '"'.repeat(199);

test('a run with very many changes keeps its totals, its failure and its delete', () => {
  const changes = [...many(3000, (index) => change('create', `jobs.${index}${costly}`)), change('delete', 'jobs.last')];
  const progress = changes.map((_, offset) =>
    offset === 2999
      ? { offset, status: 'failed' as const, reason: 'no quota', steps: [step(2, 'failed')] }
      : { offset, status: 'done' as const, steps: [] },
  );
  const page = runAsHtml({ ...failedRun, plan: plan(changes), progress }, START);
  expect(sizeOf(page)).toBeLessThan(LIMIT);
  for (const part of ['3000 to create, 1 to delete', 'no quota', 'jobs.last', 'more changes not shown', '--run 17']) {
    expect(page.includes(part), part).toBe(true);
  }
});

test('a preview with one huge error, or very many bundles, still fits', () => {
  const failed = (summary: string, index = 0) =>
    bundle({ deployment: `prod/${index}/prod`, diagnostics: [{ severity: 'error', summary }] });
  for (const bundles of [[failed('é'.repeat(LIMIT / 2))], many(6000, (index) => failed(costly, index))]) {
    const page = previewAsHtml(preview(bundles), START);
    expect(sizeOf(page)).toBeLessThan(LIMIT);
    expect(page.includes('shortened to fit')).toBe(true);
  }
});
