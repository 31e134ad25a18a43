import { expect, test } from 'vitest';
import { workspaceAccess } from '../../../functions/adapters/databricks/access.ts';
import { MINUTE } from '../../../functions/core/clock.ts';
import { isMissing } from '../../../functions/core/workspace/errors.ts';
import { failureOf, json, mockFetch, networkError, redirect, type Sent } from '../scripted-fetch.ts';

const HOST = 'https://acme.test';
const PRINCIPAL = { clientId: 'id', clientSecret: 'secret-canary' };
const AZURE = { azureTenantId: 'tenant', azureClientId: 'id', azureClientSecret: 'azure~canary' };

/** A workspace that issues the tokens `token-1`, `token-2` and so on, unless `override` answers first. */
function setUp(
  secret: object | string,
  override: (request: Sent) => Response | Error | false = () => false,
  host = HOST,
) {
  const state = { now: 0, secret, issued: 0 };
  const { fetch, sent } = mockFetch((request) => {
    const answer = override(request);
    if (answer) return answer;
    if (request.url.includes('.well-known')) return json({ token_endpoint: `${host}/oidc/found/token` });
    return json(request.url.endsWith('/token') ? { access_token: `token-${++state.issued}`, expires_in: '3600' } : {});
  });
  const access = workspaceAccess({
    settings: { workspaces: { prod: { host, secret: '/prod', anyHost: false } } },
    secrets: { read: async () => (typeof state.secret === 'string' ? state.secret : JSON.stringify(state.secret)) },
    fetch,
    clock: { now: () => state.now },
    identityToken: async (audience) => `jwt-for-${audience}`,
  });
  return {
    state,
    sent,
    access,
    call: async () => (await access.workspace('prod')).send({ method: 'POST', path: '/api/create' }),
    bearers: () => sent.filter(({ url }) => url.includes('/api/')).map(({ headers }) => headers.authorization.slice(7)),
  };
}

const formOf = ({ body }: Sent) => Object.fromEntries(new URLSearchParams(`${body}`));

test('a service principal signs in once for calls that come together, and again before its token expires', async () => {
  const { call, sent, state, bearers } = setUp(PRINCIPAL);
  await Promise.all([call(), call()]);
  for (const minutes of [54, 56]) {
    state.now = minutes * MINUTE;
    await call();
  }
  expect(bearers()).toEqual(['token-1', 'token-1', 'token-1', 'token-2']);
  expect(sent[1]).toMatchObject({
    url: `${HOST}/oidc/found/token`,
    headers: { authorization: `Basic ${btoa('id:secret-canary')}` },
  });
  expect(formOf(sent[1])).toEqual({ grant_type: 'client_credentials', scope: 'all-apis' });
});

test('a workspace that publishes no token endpoint is asked at the usual one', async () => {
  const { call, sent } = setUp(PRINCIPAL, ({ url }) => url.includes('.well-known') && json({}, 404));
  await call();
  expect(sent[1].url).toBe(`${HOST}/oidc/v1/token`);
});

test.each([
  [
    'names another host as its token endpoint',
    '.well-known',
    () => json({ token_endpoint: 'https://evil.test/token' }),
  ],
  ['redirects the token request', '/token', () => redirect('https://evil.test/token', 307)],
])('the secret stays at home when the workspace %s', async (_how, path, answer) => {
  const { call, sent } = setUp(PRINCIPAL, ({ url }) => url.includes(path) && answer());
  expect(await failureOf(call())).toMatchObject({
    message: expect.stringContaining('evil.test'),
    details: { verdict: 'refused' },
  });
  expect(sent.filter(({ url, redirect }) => !url.startsWith(HOST) || redirect !== 'manual')).toEqual([]);
});

test('a rejected token is renewed once, and a personal token is not tried twice', async () => {
  const revoked = setUp(PRINCIPAL, ({ headers }) => headers.authorization === 'Bearer token-1' && json({}, 401));
  await revoked.call();
  expect(revoked.bearers()).toEqual(['token-1', 'token-2']);

  for (const [secret, tried] of [
    [PRINCIPAL, ['token-1', 'token-2']],
    [{ token: 'dapi' }, ['dapi']],
  ] as const) {
    const { call, bearers } = setUp(secret, ({ url }) => url.includes('/api/') && json({}, 401));
    await expect(call()).rejects.toThrow('401');
    expect(bearers()).toEqual(tried);
  }
});

test.each([
  [
    'a wrong secret',
    () => json({ error: 'invalid_client', error_description: 'secret-canary is wrong' }, 401),
    'refused',
  ],
  ['a missing endpoint', () => json({ error_code: 'NOT_FOUND' }, 404), 'refused'],
  ['an outage', () => json({}, 503), 'throttled'],
  ['a broken connection', () => networkError('ECONNRESET'), 'throttled'],
  ['an answer without a token', () => json({ access_token: 'two words' }), 'throttled'],
])('%s at sign-in is neither an unknown outcome nor a missing resource', async (_what, answer, verdict) => {
  const { call, bearers } = setUp(PRINCIPAL, ({ url }) => url.endsWith('/token') && answer());
  const error = await failureOf(call());
  expect([error.details.verdict, isMissing(error), bearers()]).toEqual([verdict, false, []]);
  expect(error.message).toContain('could not sign in');
  expect(error.message).not.toContain('canary');
});

test.each([
  [{ clientId: 'id' }, { client_id: 'id', subject_token: `jwt-for-${HOST}/oidc/found/token` }],
  [{ audience: 'account-1' }, { subject_token: 'jwt-for-account-1' }],
])('federation with %j trades our own identity for a token', async (secret, fields) => {
  const { call, sent, bearers } = setUp({ federation: true, ...secret });
  await call();
  expect(formOf(sent[1])).toEqual({
    grant_type: 'urn:ietf:params:oauth:grant-type:token-exchange',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    scope: 'all-apis',
    ...fields,
  });
  expect(bearers()).toEqual(['token-1']);
});

const ACCOUNT = `${HOST}/oidc/accounts/account-1`;
const SHARED = { oidc_endpoint: `${HOST}/oidc/accounts/{account_id}`, account_id: 'account-1' };

/** A host of several workspaces, which publishes `config` and has a token endpoint for their account alone. */
const sharedHost =
  (config: object) =>
  ({ url }: Sent) => {
    if (url === `${HOST}/.well-known/databricks-config`) return json(config);
    if (url.startsWith(`${ACCOUNT}/.well-known/`)) return json({ token_endpoint: `${ACCOUNT}/v1/token` });
    return url.includes('/oidc/') && !url.startsWith(ACCOUNT) && json({}, 400);
  };

test.each([
  [PRINCIPAL, SHARED, { grant_type: 'client_credentials' }],
  [{ federation: true }, SHARED, { subject_token: 'jwt-for-account-1' }],
  [{ federation: true }, { ...SHARED, token_federation_default_oidc_audiences: ['a'] }, { subject_token: 'jwt-for-a' }],
])('on a host of several workspaces, %j signs in at their account', async (secret, config, form) => {
  const { call, sent, bearers } = setUp({ ...secret, workspaceId: 42 }, sharedHost(config));
  await call();
  expect([sent[2].url, bearers()]).toEqual([`${ACCOUNT}/v1/token`, ['token-1']]);
  expect(formOf(sent[2])).toMatchObject(form);
});

test('a shared host cannot send the sign-in elsewhere, and one that publishes nothing is asked as usual', async () => {
  const secret = { ...PRINCIPAL, workspaceId: 42 };
  const elsewhere = setUp(secret, sharedHost({ oidc_endpoint: 'https://evil.test/oidc' }));
  await expect(elsewhere.call()).rejects.toThrow('evil.test');
  expect(elsewhere.sent).toHaveLength(1);

  const silent = setUp(secret, ({ url }) => url.endsWith('databricks-config') && json({}, 404));
  await silent.call();
  expect(silent.sent[2].url).toBe(`${HOST}/oidc/found/token`);
});

test.each([
  ['https://adb-1.2.azuredatabricks.net', 'login.microsoftonline.com'],
  ['https://adb-1.2.databricks.azure.us', 'login.microsoftonline.us'],
  ['https://adb-1.2.databricks.azure.cn', 'login.chinacloudapi.cn'],
])('an Azure principal of %s signs in at %s', async (host, login) => {
  const { call, sent } = setUp(AZURE, undefined, host);
  await call();
  expect(sent.map(({ url }) => url)).toEqual([`https://${login}/tenant/oauth2/token`, `${host}/api/create`]);
  expect(formOf(sent[0])).toMatchObject({
    client_secret: 'azure~canary',
    resource: '2ff814a6-3304-4ab8-85cb-cd0e6f879c1d',
  });
});

test("Azure's management token and a workspace id are sent when the secret asks for them", async () => {
  const { call, sent } = setUp({ ...AZURE, azureResourceId: '/subscriptions/1', workspaceId: 42 });
  await call();
  expect(formOf(sent[1]).resource).toBe('https://management.core.windows.net/');
  expect(sent[2].headers).toMatchObject({
    authorization: 'Bearer token-1',
    'x-databricks-azure-sp-management-token': 'token-2',
    'x-databricks-azure-workspace-resource-id': '/subscriptions/1',
    'x-databricks-workspace-id': '42',
  });
});

test('a workspace id keeps every digit, even written as a number', async () => {
  const { call, sent } = setUp('{"token": "t", "workspaceId": 9007199254740993}');
  await call();
  expect(sent[0].headers['x-databricks-workspace-id']).toBe('9007199254740993');
});

test('a rotated secret is used from the next call, and may have been saved on Windows', async () => {
  const { call, state, bearers } = setUp({ token: 'old' });
  await call();
  state.secret = '\uFEFF{"token": "new\\n"}\r\n';
  await call();
  expect(bearers()).toEqual(['old', 'new']);
});

test.each(['dapi-canary', '{"token": "canary", "clientId": "x"}', '{"tokn": "canary"}', '{"token": "can\\nary"}'])(
  'the secret %s is refused with what it should hold, and is not quoted',
  async (secret) => {
    const { message, hint } = await failureOf(setUp(secret).call());
    expect(message).toMatch(/^the secret \/prod (is not JSON|holds no usable credentials)$/);
    expect(hint).toContain('{clientId, clientSecret}');
  },
);

test('only a workspace that the settings name can be reached', async () => {
  await expect(setUp(PRINCIPAL).access.workspace('constructor')).rejects.toThrow('no workspace "constructor"');
});
