import { expect, onTestFinished, test } from 'vitest';
import { serveEmulator } from '../../../infra/emulator/serve.ts';
import { emulatorByHand } from '../../support/emulator-by-hand.ts';

const CREATE = 'POST /api/2.2/jobs/create';
const authorised = { authorization: 'Bearer token' };
const createJob = (fetcher, host = 'https://any.test') =>
  fetcher(`${host}/api/2.2/jobs/create`, { method: 'POST', headers: authorised, body: '{"name":"etl"}' });

test('an injected failure has no effect, and is used up', async () => {
  const { emulator, names } = emulatorByHand();
  emulator.faults.fail(CREATE, { status: 429, retryAfter: 3 });
  expect((await createJob(emulator.fetch)).headers.get('retry-after')).toBe('3');
  expect(names()).toEqual([]);
  await createJob(emulator.fetch);
  expect(emulator.writes().map(({ status }) => status)).toEqual([429, 200]);
});

test.each([
  ['dropRequest', [], []],
  ['loseResponse', ['etl'], ['etl']],
  ['landLate', [], ['etl']],
])('after %s the connection breaks, and there is %j now and %j later', async (fault, now, later) => {
  const { emulator, names, pass } = emulatorByHand();
  emulator.faults[fault](CREATE, fault === 'landLate' ? 5000 : undefined);
  await expect(createJob(emulator.fetch)).rejects.toThrow('fetch failed');
  expect(names()).toEqual(now);
  pass(5);
  expect(names()).toEqual(later);
});

test('random faults repeat with the seed', async () => {
  async function faultsWith(seed) {
    const { emulator } = emulatorByHand({ seed });
    emulator.faults.failAtRandom(0.5);
    for (let count = 0; count < 20; count++) await createJob(emulator.fetch).catch(() => undefined);
    return emulator.requests.map(({ fault }) => fault);
  }
  expect(await faultsWith(7)).toEqual(await faultsWith(7));
  expect(await faultsWith(7)).not.toEqual(await faultsWith(8));
});

test('over HTTP, a lost response breaks the connection', async () => {
  const { emulator, names } = emulatorByHand();
  const { url, close } = await serveEmulator(emulator);
  onTestFinished(close);
  emulator.faults.loseResponse(CREATE);
  await expect(createJob(fetch, url)).rejects.toThrow('fetch failed');
  expect((await createJob(fetch, url)).status).toBe(200);
  expect(names()).toEqual(['etl', 'etl']);
});

test("a service principal's token stands for it, for an hour", async () => {
  const { emulator, send, outcome, pass } = emulatorByHand();
  const discovery = await emulator.fetch('https://any.test/oidc/.well-known/oauth-authorization-server');
  const response = await emulator.fetch((await discovery.json()).token_endpoint, {
    method: 'POST',
    headers: { authorization: `Basic ${btoa('robot:secret')}` },
    body: new URLSearchParams({ grant_type: 'client_credentials' }),
  });
  const me = ['GET', '2.0/preview/scim/v2/Me', '', (await response.json()).access_token];
  expect(JSON.parse(send(...me).body).userName).toBe('robot');
  pass(3600);
  expect(outcome(...me)).toBe('401 UNAUTHENTICATED');
});

test.each([
  ['GET', '2.0/nothing', '', '404 ENDPOINT_NOT_FOUND'],
  ['POST', '2.2/jobs/create', '{"name":', '400 MALFORMED_REQUEST'],
  ['GET', '2.0/apps/%E0', '', '400 MALFORMED_REQUEST'],
  ['GET', '2.2/jobs/list?limit=101', '', '400 INVALID_PARAMETER_VALUE'],
  ['GET', '2.2/jobs/list?page_token=stale', '', '400 INVALID_PARAMETER_VALUE'],
])('%s %s with %j is answered with %s', (method, path, body, expected) => {
  expect(emulatorByHand().outcome(method, path, body)).toBe(expected);
});

test.each([
  ['alert', '2.0/sql/alerts', 'results', 'id'],
  ['cluster', '2.1/clusters/list', 'clusters', 'cluster_id'],
  ['cluster_policy', '2.0/policies/clusters/list', 'policies', 'policy_id'],
  ['dashboard', '2.0/preview/sql/dashboards', 'results', 'id'],
  ['instance_pool', '2.0/instance-pools/list', 'instance_pools', 'instance_pool_id'],
  ['job', '2.2/jobs/list', 'jobs', 'job_id'],
  ['metastore', '2.1/unity-catalog/metastores', 'metastores', 'metastore_id'],
  ['notification_destination', '2.0/notification-destinations', 'results', 'id'],
  ['pipeline', '2.0/pipelines', 'statuses', 'pipeline_id'],
  ['query', '2.0/sql/queries', 'results', 'id'],
  ['service_principal', '2.0/preview/scim/v2/ServicePrincipals', 'Resources', 'applicationId'],
  ['warehouse', '2.0/sql/warehouses', 'warehouses', 'id'],
])('a %s to look up is listed at %s', (kind, path, key, idField) => {
  const { emulator, send, get } = emulatorByHand();
  const id = emulator.addLookup(kind, 'wanted');
  expect(get(path)[key].map((item) => `${item[idField]}`)).toEqual([id]);
  expect(send('GET', path).body).toContain('"wanted"');
});
