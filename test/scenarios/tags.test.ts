import { describe, expect, test } from 'vitest';
import { bundle, DEPLOYMENT } from '../support/bundles.ts';
import { scenario } from '../support/scenario.ts';

const MLFLOW = '/api/2.0/mlflow';
const asList = (tags: Record<string, string>) => Object.entries(tags).map(([key, value]) => ({ key, value }));

describe.each([
  {
    type: 'models',
    name: 'churn',
    create: (workspace, body) =>
      workspace.call('POST', `${MLFLOW}/registered-models/create`, body).registered_model.name,
    read: (workspace, id) =>
      workspace.call('GET', `${MLFLOW}/databricks/registered-models/get?name=${id}`).registered_model_databricks,
  },
  {
    type: 'experiments',
    name: '/Shared/churn',
    create: (workspace, body) => workspace.call('POST', `${MLFLOW}/experiments/create`, body).experiment_id,
    read: (workspace, id) => workspace.call('GET', `${MLFLOW}/experiments/get?experiment_id=${id}`).experiment,
  },
])('the tags of $type', ({ type, name, create, read }) => {
  const tagged = (tags: Record<string, string>) => bundle({ [type]: { churn: { name, tags: asList(tags) } } });
  const tagsOf = (workspace, id) =>
    Object.fromEntries(read(workspace, id).tags?.map(({ key, value }) => [key, value]) ?? []);
  const declaredOf = (workspace, id) =>
    Object.fromEntries(Object.entries(tagsOf(workspace, id)).filter(([key]) => !key.startsWith('mlflow.')));

  test('are added, changed and removed one by one', async () => {
    const { deploy, workspace, live } = scenario();
    await deploy(tagged({ stays: '1', changes: '1', goes: '1' }));
    await deploy(tagged({ stays: '1', changes: '2', comes: '1' }));

    expect(declaredOf(workspace, live(type)[0].id)).toEqual({ stays: '1', changes: '2', comes: '1' });
    expect(workspace.writes()).toHaveLength(4);
  });

  test('survive a bind and every deploy if the bundle never declared them', async () => {
    const { deploy, ask, workspace, run } = scenario();
    const id = create(workspace, { name, tags: asList({ theirs: 'kept', 'mlflow.note': 'kept' }) });
    await deploy(tagged({ ours: '1' }));
    expect(await run()).toMatchObject({ status: 'failed', reason: expect.stringContaining('brickwright bind') });

    await ask({ type: 'bind', deployment: DEPLOYMENT, key: 'churn', remoteId: id, autoApprove: true });
    await ask({ type: 'rerun', deployment: DEPLOYMENT });
    expect(tagsOf(workspace, id)).toMatchObject({ ours: '1' });
    await deploy(tagged({}));
    expect(declaredOf(workspace, id)).toEqual({ theirs: 'kept' });
    expect(tagsOf(workspace, id)['mlflow.note']).toBe('kept');
  });

  test('that start with "mlflow." are never removed and never drift', async () => {
    const { deploy, workspace, live, run } = scenario();
    await deploy(tagged({ 'mlflow.note': 'declared' }));
    await deploy(tagged({}));

    expect(tagsOf(workspace, live(type)[0].id)['mlflow.note']).toBe('declared');
    expect((await run())?.reason).toBe('1 file uploaded');
  });

  test('that a failed update had set are still ours to remove', async () => {
    const { deploy, workspace, live, run } = scenario();
    await deploy(tagged({}));
    workspace.faults.fail(({ body }) => body?.key === 'second', { status: 400 });
    await deploy(tagged({ first: '1', second: '1' }));
    expect([(await run())?.status, declaredOf(workspace, live(type)[0].id)]).toEqual(['failed', { first: '1' }]);

    await deploy(tagged({}));
    expect(declaredOf(workspace, live(type)[0].id)).toEqual({});
  });
});
