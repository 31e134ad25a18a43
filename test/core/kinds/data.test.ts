import { describe, expect, test } from 'vitest';
import { stringifyJson } from '../../../functions/core/json.ts';
import { bench, callsIn } from './bench.ts';

test.each([
  ['catalogs', { comment: 'Old', properties: { a: 'b' } }],
  ['schemas', { comment: 'Old', properties: { a: 'b' } }],
  ['volumes', { comment: 'Old' }],
  ['registered_models', { comment: 'Old' }],
  ['external_locations', { comment: 'Old', read_only: true }],
  ['secrets', { comment: 'Old' }],
  ['quality_monitors', { slicing_exprs: ['region'] }],
  ['models', { description: 'Old' }],
  ['genie_spaces', { description: 'Old' }],
  ['alerts', { custom_summary: 'Old' }],
  ['jobs', { description: 'Old', tags: { a: 'b' } }],
  ['pipelines', { configuration: { a: 'b' } }],
  ['clusters', { spark_conf: { a: 'b' } }],
  ['instance_pools', { custom_tags: { a: 'b' } }],
  ['apps', { user_api_scopes: ['sql'] }],
  ['vector_search_endpoints', { target_qps: 5 }],
  ['model_serving_endpoints', { tags: [{ key: 'a', value: 'b' }], ai_gateway: { fallback_config: { enabled: true } } }],
])('a field that is removed from one of the %s is cleared', async (type, extra) => {
  const { config, deploy, plan } = await bench().deployed(type, extra);
  const without = Object.fromEntries(Object.entries(config).filter(([field]) => !(field in extra)));
  expect((await plan(without)).action).toBe('update');
  await deploy(without);
  expect((await plan(without)).paths).toEqual([]);
});

describe('in Unity Catalog', () => {
  test('a name in another case destroys nothing', async () => {
    const { config, plan } = await bench().deployed('schemas');
    expect((await plan({ ...config, name: 'GOLD' })).action).toBe('skip');
    expect((await plan({ ...config, name: 'silver' })).action).toBe('recreate');
  });

  test('a renamed volume keeps its files and gives its new id and path', async () => {
    const { changed, deploy, read, state } = await bench().deployed('volumes');
    expect(await deploy(changed)).toEqual([
      { call: 'PATCH /unity-catalog/volumes/lake.raw.inbox', query: {}, body: { new_name: 'landing' } },
    ]);
    expect(state.id).toBe('lake.raw.landing');
    expect(await read(changed)).toMatchObject({ volume_path: '/Volumes/lake/raw/landing' });
  });

  test("a secret's value is sent, and is in no state, read or diff", async () => {
    const { changed, deploy, plan, read, state } = await bench().deployed('secrets');
    const { diff } = await plan(changed);
    expect(await deploy(changed)).toMatchObject([{ body: { value: 'canary-two' } }]);
    expect(diff.fields).toMatchObject([{ path: 'value', action: 'update' }]);
    expect(stringifyJson([diff, state, await read(changed), (await plan(changed)).diff])).not.toContain('canary');
  });
});

describe('a secret scope', () => {
  test('is sent and stored under the names that its create takes', async () => {
    const vault = { dns_name: 'https://acme.vault.test', resource_id: '/vaults/acme' };
    const backend = { backend_type: 'AZURE_KEYVAULT', keyvault_metadata: vault };
    const { config, plan, state, writes } = await bench().deployed('secret_scopes', backend);
    const sent = { scope: 'vendors', scope_backend_type: 'AZURE_KEYVAULT', backend_azure_keyvault: vault };
    expect([writes[0].body, state.applied]).toEqual([sent, sent]);
    expect((await plan(config)).action).toBe('skip');
  });

  test('is not recreated when the bundle stops naming the default backend', async () => {
    const { plan } = await bench().deployed('secret_scopes', { backend_type: 'DATABRICKS' });
    expect((await plan({ name: 'vendors' })).action).toBe('skip');
  });
});

describe('in Lakebase', () => {
  test('the mask names what changed, down to a list or a map', async () => {
    const settings = (work_mem: string, autoscaling_limit_max_cu: number) => ({
      default_endpoint_settings: { autoscaling_limit_min_cu: 1, autoscaling_limit_max_cu, pg_settings: { work_mem } },
    });
    const { config, deploy } = await bench().deployed('postgres_projects', settings('4MB', 2));
    const [{ query }] = await deploy({ ...config, ...settings('8MB', 4), purge_on_delete: true });
    expect(query.update_mask.split(',')).toEqual([
      'spec.default_endpoint_settings.autoscaling_limit_max_cu',
      'spec.default_endpoint_settings.pg_settings',
    ]);
  });

  test('purge_on_delete reaches only the delete', async () => {
    const { config, deploy, remove, workspace } = await bench().deployed('postgres_projects');
    expect(await deploy({ ...config, purge_on_delete: true })).toEqual([]);
    await remove();
    expect(workspace.writes().at(-1)).toMatchObject({ method: 'DELETE', query: { purge: 'true' } });
  });

  test("a project's first branch is taken over with replace_existing, and left to go with its project", async () => {
    const first = { branch_id: 'production', replace_existing: true };
    const { config, plan, read, remove, writes } = await bench({ slow: true }).deployed('postgres_branches', first);
    expect(writes).toMatchObject([{ query: { branch_id: 'production', replace_existing: 'true' } }]);
    expect((await plan({ ...config, replace_existing: undefined })).action).toBe('skip');
    await remove();
    expect(await read(config)).toBeDefined();
  });

  test('a delete that meets an unfinished change waits', async () => {
    const { remove, waits, workspace } = await bench().deployed('postgres_endpoints');
    workspace.faults.fail('DELETE', { status: 409, message: 'Endpoint reconciliation still in progress' });
    await remove();
    expect(waits).toContainEqual(expect.stringContaining('is still taking in an earlier change'));
  });
});

describe('a vector index', () => {
  test('is recreated once another endpoint has taken the name of its own', async () => {
    const { config, plan, workspace } = await bench().deployed('vector_search_indexes');
    workspace.call('DELETE', '/api/2.0/vector-search/endpoints/search');
    workspace.call('POST', '/api/2.0/vector-search/endpoints', { name: 'search', endpoint_type: 'STANDARD' });
    expect(await plan(config)).toMatchObject({ action: 'recreate', paths: ['endpoint_uuid'] });
  });

  test('keeps its vectors when its schema is only written another way', async () => {
    const { config, plan } = await bench().deployed('vector_search_indexes');
    const withSchema = (schema_json: string) => ({
      ...config,
      direct_access_index_spec: { ...config.direct_access_index_spec, schema_json },
    });
    expect((await plan(withSchema('{"id":"bigint","text":"string","vector":"array<float>"}'))).action).toBe('skip');
    expect((await plan(withSchema('{"id":"int","text":"string","vector":"array<float>"}'))).action).toBe('recreate');
  });
});

describe('a serving endpoint', () => {
  const telemetry = (sampling_fraction: number) => ({
    telemetry_config: {
      table_names: { logs_table: 'main.default.logs' },
      inference_table_config: { sampling_fraction },
    },
  });

  test('gets new telemetry only after its rollout, and loses it when the block goes', async () => {
    const { changed, deploy, plan } = await bench({ slow: true }).deployed('model_serving_endpoints', telemetry(0.5));
    const wanted = { ...changed, ...telemetry(0.9) };
    expect(callsIn(await deploy(wanted))).toEqual([
      'PATCH /serving-endpoints/churn/tags',
      'PUT /serving-endpoints/churn/config',
      'PATCH /serving-endpoints/churn/telemetry-config',
    ]);
    expect((await plan(wanted)).action).toBe('skip');
    expect(await deploy(changed)).toEqual([
      { call: 'PATCH /serving-endpoints/churn/telemetry-config', query: {}, body: {} },
    ]);
  });

  test('does not drift for keys that are never returned, or for the order of its models', async () => {
    const entity = (name: string, key = 'canary') => ({
      name,
      external_model: {
        name,
        provider: 'openai',
        task: 'llm/v1/chat',
        openai_config: { openai_api_key_plaintext: key },
      },
    });
    const serving = (...served_entities) => ({ config: { served_entities } });
    const { config, plan, workspace } = await bench().deployed(
      'model_serving_endpoints',
      serving(entity('a'), entity('b')),
    );
    workspace.call('PUT', '/api/2.0/serving-endpoints/churn/config', serving(entity('b'), entity('a')).config);
    expect((await plan(config)).action).toBe('skip');
    expect((await plan({ ...config, ...serving(entity('a', 'rotated'), entity('b')) })).action).toBe('update');
  });
});

describe.each([
  ['models', (name, key) => ['/api/2.0/mlflow/registered-models/set-tag', { name, key, value: 'theirs' }]],
  [
    'experiments',
    (id, key) => ['/api/2.0/mlflow/experiments/set-experiment-tag', { experiment_id: id, key, value: 'theirs' }],
  ],
])('the tags of %s', (type, setByHand) => {
  const tagged = (tags: Record<string, string>) => ({
    tags: Object.entries(tags).map(([key, value]) => ({ key, value })),
  });

  test('are added, changed and removed, and those of others and of MLflow stay', async () => {
    const first = tagged({ team: 'maps', tier: 'gold', 'mlflow.note': 'ours' });
    const { config, deploy, plan, read, state, workspace } = await bench().deployed(type, first);
    for (const key of ['owner', 'mlflow.note']) workspace.call('POST', ...setByHand(state.id, key));
    expect((await plan(config)).action).toBe('skip');

    expect(await deploy({ ...config, ...tagged({ tier: 'silver', stage: '' }) })).toHaveLength(3);
    const held = Object.fromEntries((await read(config)).tags.map(({ key, value }) => [key, value ?? '']));
    expect(held).toMatchObject({ tier: 'silver', stage: '', owner: 'theirs', 'mlflow.note': 'theirs' });
    expect(held).not.toHaveProperty('team');
  });

  test('that the bundle declares are put back after a hand edit', async () => {
    const { config, deploy, state, workspace } = await bench().deployed(type);
    workspace.call('POST', ...setByHand(state.id, 'team'));
    expect(await deploy(config)).toMatchObject([{ body: { key: 'team', value: 'maps' } }]);
  });
});
