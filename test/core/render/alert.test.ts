import { expect, test } from 'vitest';
import { driftAsAlert, runAsAlert } from '../../../functions/core/render/alert.ts';
import { change, failedRun, PAGE_URL, plan, richPlan } from './views.ts';

test('an alert names the resource, the error, the commit and the next command', () => {
  const { subject, text } = runAsAlert(failedRun, PAGE_URL);
  expect(subject).toBe('Brickwright: run 17 failed for prod/orders/prod');
  expect(text).toContain('- pipelines.ingest (id 81f2-4c): PERMISSION_DENIED');
  expect(text).toContain(`Commit: ${failedRun.commit}`);
  expect(text).toContain(`Next: brickwright rerun prod/orders/prod\nDetails: ${PAGE_URL}`);
});

test('a drift alert names what drifted, and a command that is safe to paste', () => {
  const { subject, text } = driftAsAlert('prod/a b; ls/prod', {
    plan: plan([richPlan.changes[5], change('create', 'jobs.gone')]),
  });
  expect(subject).toBe('Brickwright: drift in 2 resources of prod/a b; ls/prod');
  expect(text).toContain('- jobs.report: schedule.pause_status\n- jobs.gone: missing from the workspace');
  expect(text).toContain("brickwright rerun 'prod/a b; ls/prod'");
});

test('an alert about a great many long errors still fits SNS', () => {
  const diagnostics = Array.from({ length: 300 }, () => ({ severity: 'error', summary: '表'.repeat(9000) }) as const);
  const { text } = runAsAlert({ ...failedRun, diagnostics });
  expect(Buffer.byteLength(text)).toBeLessThan(256 * 1024);
  expect(text).toContain('- and 281 more');
});
