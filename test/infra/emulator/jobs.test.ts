import { expect, test } from 'vitest';
import { emulatorByHand } from '../../support/emulator-by-hand.ts';

test('a big job has an id that no double holds, and its tasks come reordered and in pages', () => {
  const { post, get } = emulatorByHand();
  const keys = Array.from({ length: 120 }, (_, index) => `task${999 - index}`);
  const { job_id } = post('2.2/jobs/create', { tasks: keys.map((task_key) => ({ task_key })) });
  expect(BigInt(Number(job_id))).not.toBe(job_id);
  const first = get(`2.2/jobs/get?job_id=${job_id}`);
  const second = get(`2.2/jobs/get?job_id=${job_id}&page_token=${encodeURIComponent(first.next_page_token)}`);
  expect(first.settings.tasks).toHaveLength(100);
  expect([...first.settings.tasks, ...second.settings.tasks].map((task) => task.task_key)).toEqual(keys.toReversed());
  expect(second).not.toHaveProperty('next_page_token');
});

test('jobs can share a name, but pipelines only when asked', () => {
  const { post, get, outcome } = emulatorByHand();
  for (const name of ['ETL', 'etl', 'etl2']) post('2.2/jobs/create', { name });
  expect(get('2.2/jobs/list?name=etl').jobs).toHaveLength(2);
  post('2.0/pipelines', { name: 'etl' });
  expect(outcome('POST', '2.0/pipelines', { name: 'etl' })).toBe('409 RESOURCE_CONFLICT');
  expect(outcome('POST', '2.0/pipelines', { name: 'etl', allow_duplicate_names: true })).toBe('200');
});

test('an active run keeps the libraries and the cluster that it started with', () => {
  const { emulator, post, get } = emulatorByHand();
  const using = (whl) => ({ tasks: [{ task_key: 'main', existing_cluster_id: 'c1', libraries: [{ whl }] }] });
  const { job_id } = post('2.2/jobs/create', using('/old.whl'));
  const runId = emulator.runs.start(job_id);
  post('2.2/jobs/reset', { job_id, new_settings: using('/new.whl') });
  post('2.2/jobs/run-now', { job_id });
  const active = () => get(`2.2/jobs/runs/list?job_id=${job_id}&active_only=true&expand_tasks=true`).runs;
  expect(active()).toMatchObject([
    { tasks: [{ libraries: [{ whl: '/old.whl' }], cluster_instance: { cluster_id: 'c1' } }] },
  ]);
  emulator.runs.finish(runId);
  expect(active()).toBeUndefined();
});

test('an idempotency token gives the same run, and an error once that run is deleted', () => {
  const { post, outcome } = emulatorByHand();
  const request = { ...post('2.2/jobs/create', {}), idempotency_token: 'once' };
  const run = post('2.2/jobs/run-now', request);
  expect(post('2.2/jobs/run-now', request)).toEqual(run);
  post('2.2/jobs/runs/delete', run);
  expect(outcome('POST', '2.2/jobs/run-now', request)).toBe('400 INVALID_PARAMETER_VALUE');
});

test("a model's update ignores tags, and a deleted experiment can still be read", () => {
  const { post, patch, get } = emulatorByHand();
  const tags = [{ key: 'tier', value: 'gold' }];
  post('2.0/mlflow/registered-models/create', { name: 'churn', tags });
  expect(patch('2.0/mlflow/registered-models/update', { name: 'churn', tags: [] }).registered_model.tags).toEqual(tags);
  const { experiment_id } = post('2.0/mlflow/experiments/create', { name: '/Workspace/Shared/trial' });
  post('2.0/mlflow/experiments/delete', { experiment_id });
  expect(get(`2.0/mlflow/experiments/get?experiment_id=${experiment_id}`).experiment).toMatchObject({
    name: '/Shared/trial',
    lifecycle_stage: 'deleted',
  });
});
