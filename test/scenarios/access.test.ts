import { expect, test } from 'vitest';
import { bundle, DEPLOYMENT } from '../support/bundles.ts';
import { scenario } from '../support/scenario.ts';

const RERUN = { type: 'rerun', deployment: DEPLOYMENT };

test.each([
  { type: 'model_serving_endpoints', path: 'serving-endpoints', config: {}, action: 'update' },
  {
    type: 'vector_search_endpoints',
    path: 'vector-search/endpoints',
    config: { endpoint_type: 'STANDARD' },
    action: 'create',
  },
])('permissions follow one of the $type that was remade by hand, once', async ({ type, path, config, action }) => {
  const { deploy, ask, workspace, run } = scenario();
  const settings = { name: 'search', ...config };
  const permissions = [{ group_name: 'users', level: 'CAN_MANAGE' }];
  await deploy(bundle({ [type]: { search: { ...settings, permissions } } }));
  workspace.call('DELETE', `/api/2.0/${path}/search`);
  const { id } = workspace.call('POST', `/api/2.0/${path}`, settings);

  await ask(RERUN);
  expect((await run()).plan.changes).toMatchObject([{ key: `resources.${type}.search.permissions`, action }]);
  expect(workspace.writes().at(-1)).toMatchObject({ method: 'PUT', path: expect.stringContaining(id), status: 200 });
  await ask(RERUN);
  expect((await run()).reason).toBe('no changes');
});

test("a plan shows that a dashboard starts to run with its publisher's credentials", async () => {
  const { deploy, run } = scenario();
  const sales = { display_name: 'Sales', warehouse_id: 'abc', serialized_dashboard: '{}' };
  await deploy(bundle({ dashboards: { sales } }));
  await deploy(bundle({ dashboards: { sales: { ...sales, embed_credentials: true } } }));

  const fields = JSON.stringify((await run()).plan.changes.flatMap((change) => change.fields));
  expect(fields).toMatch(/embed_credentials.*true/);
  expect(fields).not.toContain('redacted');
});
