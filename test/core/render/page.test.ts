import { expect, test } from 'vitest';
import { noticeAsHtml, previewAsHtml, runAsHtml } from '../../../functions/core/render/page.ts';
import { attribute, elements, parseHtml, textOf } from './documents.ts';
import { activeRun, bundle, failedRun, preview, richPlan, START } from './views.ts';

const NOW = START + 48_000;
const refreshes = (page: string) =>
  elements(parseHtml(page), 'meta').some((meta) => attribute(meta, 'http-equiv') === 'refresh');

test('a run page gives the outcome and next command, then errors, the timeline and the plan', () => {
  const text = textOf(elements(parseHtml(runAsHtml(failedRun, NOW)), 'main')[0]);
  const places = [
    'Failed',
    'brickwright rerun',
    'PERMISSION_DENIED',
    'Timeline',
    'wait ×5',
    '+ timeout_seconds: 7200',
    'jobs.backfill',
  ].map((part) => text.indexOf(part));
  expect(places).not.toContain(-1);
  expect(places).toEqual(places.toSorted((a, b) => a - b));
});

test('a bar starts when what it depends on ends, and a wait lasts until the next step', () => {
  const lanes = elements(parseHtml(runAsHtml(failedRun, NOW)), 'summary');
  const lane = lanes.find((each) => textOf(each).startsWith('pipelines.ingest')) ?? lanes[0];
  expect(elements(lane, 'i').map((bar) => `${attribute(bar, 'class')} ${attribute(bar, 'style')}`)).toEqual([
    'span live left:15.00%;width:5.00%',
    'wait left:20.00%;width:17.50%',
    'step warn left:20.00%',
    'step bad left:37.50%',
  ]);
});

test('a resource that depends on nothing still starts only once the files are up', () => {
  const changes = failedRun.plan.changes.map((change) => ({ ...change, after: [] }));
  const page = parseHtml(runAsHtml({ ...failedRun, plan: { ...failedRun.plan, changes } }, NOW));
  const lane = elements(page, 'summary').find((each) => textOf(each).startsWith('schemas.silver'));
  expect(attribute(elements(lane, 'i')[0], 'style')).toBe('left:7.50%;width:7.50%');
});

test('a page refreshes only while there is more to come', () => {
  const deploying = bundle({ deploy: { number: 1, status: 'applying', reason: '' } });
  expect(refreshes(runAsHtml(activeRun, NOW))).toBe(true);
  expect(refreshes(previewAsHtml(preview([bundle({ status: 'planning' })]), NOW))).toBe(true);
  expect(refreshes(previewAsHtml(preview([deploying]), NOW))).toBe(true);
  expect(refreshes(runAsHtml(failedRun, NOW))).toBe(false);
  expect(refreshes(previewAsHtml(preview([bundle({ plan: richPlan })]), NOW))).toBe(false);
});

test('a page that refreshes hides nothing behind a fold, and says when a wait ends', () => {
  const document = parseHtml(runAsHtml(activeRun, NOW));
  expect(new Set(elements(document, 'details').map((fold) => attribute(fold, 'open')))).toEqual(new Set(['']));
  expect(textOf(document)).toContain('the cluster is RESIZING · next step in 23s');
});

test('a run that took no time, or has no plan yet, still has a page', () => {
  expect(runAsHtml({ ...failedRun, endedAt: START }, NOW)).not.toMatch(/NaN|Infinity/);
  expect(runAsHtml({ ...activeRun, status: 'planning', plan: undefined, progress: [] }, NOW)).toContain('Planning');
});

test('a preview page has the whole plan and how to approve it', () => {
  const text = textOf(parseHtml(previewAsHtml(preview([bundle({ plan: richPlan, needsApproval: true })]), NOW)));
  for (const part of [
    '/brickwright approve',
    'destroys its streaming tables',
    'known after apply',
    'ignored: set by the workspace',
  ])
    expect(text).toContain(part);
});

test('a page loads nothing and keeps its signed address to itself', () => {
  const page = runAsHtml(failedRun, NOW);
  expect(page).not.toMatch(/<script|<link|src=|url\(|@import/);
  expect(page).toContain('<meta name="referrer" content="no-referrer">');
});

test('a notice shows its text as written', () => {
  expect(textOf(elements(parseHtml(noticeAsHtml('Gone <b>', 'A & "B"')), 'main')[0])).toBe('Gone <b>A & "B"');
});
