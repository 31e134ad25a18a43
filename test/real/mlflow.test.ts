import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { bundle, DEPLOYMENT } from '../support/bundles.ts';
import { scenario } from '../support/scenario.ts';
import { freePort, startServer } from './support/servers.ts';
import { pathWith, tool } from './support/tools.ts';

const MLFLOW = '/api/2.0/mlflow/';
const DATABRICKS_ONLY = 'databricks/registered-models/get';

let origin: string;
let folder: string;
let stop: () => Promise<void>;

beforeAll(async () => {
  const [mlflow, port] = [await tool('mlflow'), await freePort()];
  origin = `http://127.0.0.1:${port}`;
  folder = await mkdtemp(join(tmpdir(), 'mlflow-'));
  const env = {
    ...process.env,
    PATH: pathWith(mlflow),
    MLFLOW_DISABLE_TELEMETRY: 'true',
    MLFLOW_SERVER_ENABLE_JOB_EXECUTION: 'false',
  };
  const args = `server --host 127.0.0.1 --port ${port} --workers 1 --backend-store-uri sqlite:///mlflow.db`.split(' ');
  stop = await startServer(mlflow, args, `${origin}/health`, { env, cwd: folder });
});

afterAll(async () => {
  await stop?.();
  if (folder) await rm(folder, { recursive: true, force: true });
});

const send = (method: string, path: string, body?: string) =>
  fetch(`${origin}${MLFLOW}${path}`, { method, body, headers: { 'content-type': 'application/json' } });

async function byHand(method: string, path: string, body?: object) {
  const response = await send(method, path, JSON.stringify(body));
  if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
  return response.json();
}

/** MLflow's calls go to the real server, past the two ways in which Databricks' edition differs. */
function onMlflow() {
  const writes: string[] = [];
  const gateway = (emulated: typeof fetch) => async (url, init) => {
    const { pathname, search, searchParams } = new URL(url);
    if (!pathname.startsWith(MLFLOW)) return emulated(url, init);
    const path = pathname.slice(MLFLOW.length);
    if (init.method !== 'GET') writes.push(path);
    if (init.method === 'DELETE') return send('DELETE', path, JSON.stringify(Object.fromEntries(searchParams)));
    if (path !== DATABRICKS_ONLY) return send(init.method, `${path}${search}`, init.body);
    const response = await send('GET', `registered-models/get${search}`);
    if (!response.ok) return response;
    return Response.json({ registered_model_databricks: (await response.json()).registered_model });
  };
  return { ...scenario({ gateway }), writes };
}

const asList = (tags: Record<string, string>) => Object.entries(tags).map(([key, value]) => ({ key, value }));

const findModel = async (name: string) =>
  (await byHand('GET', `registered-models/get?${new URLSearchParams({ name })}`)).registered_model;

const findExperiment = async (experiment_name: string) =>
  (await byHand('GET', `experiments/get-by-name?${new URLSearchParams({ experiment_name })}`)).experiment;

describe.each([
  {
    type: 'models',
    prefix: '',
    find: findModel,
    create: async (body) => (await byHand('POST', 'registered-models/create', body)).registered_model.name,
    setTag: (name, tag) => byHand('POST', 'registered-models/set-tag', { name, ...tag }),
  },
  {
    type: 'experiments',
    prefix: '/Shared/',
    find: findExperiment,
    create: async (body) => (await byHand('POST', 'experiments/create', body)).experiment_id,
    setTag: async (name, tag) => {
      const { experiment_id } = await findExperiment(name);
      await byHand('POST', 'experiments/set-experiment-tag', { experiment_id, ...tag });
    },
  },
])('on a real MLflow server, the tags of $type', ({ type, prefix, find, create, setTag }) => {
  function subject(word: string) {
    const name = `${prefix}${word}`;
    const stack = onMlflow();
    return {
      ...stack,
      name,
      declare: (tags) => stack.deploy(bundle({ [type]: { subject: { name, tags: asList(tags) } } })),
      rerun: () => stack.ask({ type: 'rerun', deployment: DEPLOYMENT }),
      tags: async () => Object.fromEntries((await find(name)).tags?.map(({ key, value }) => [key, value]) ?? []),
    };
  }

  test('are added, changed and removed with one call each, and then plan nothing', async () => {
    const { declare, rerun, tags, writes, run } = subject('edited');
    await declare({ stays: '1', changes: '1', 'goes away/now': '1' });
    expect(await tags()).toEqual({ stays: '1', changes: '1', 'goes away/now': '1' });

    await declare({ stays: '1', changes: 'zwölf & "more"', comes: '007' });
    expect(await tags()).toEqual({ stays: '1', changes: 'zwölf & "more"', comes: '007' });
    await rerun();
    expect(await run()).toMatchObject({ status: 'succeeded', plan: { changes: [] } });
    expect(writes).toHaveLength(4);
  });

  test('are put back after a hand edit, while those added by hand stay', async () => {
    const { name, declare, rerun, tags } = subject('drifted');
    await declare({ ours: '1' });
    await setTag(name, { key: 'ours', value: 'edited' });
    await setTag(name, { key: 'theirs', value: 'kept' });

    await rerun();
    expect(await tags()).toEqual({ ours: '1', theirs: 'kept' });
  });

  test('survive a bind and every deploy if the bundle never declared them', async () => {
    const { name, declare, rerun, tags, ask, run } = subject('bound');
    const theirs = { theirs: 'kept', 'mlflow.note.content': 'kept' };
    const remoteId = await create({ name, tags: asList(theirs) });
    await declare({ ours: '1' });
    expect(await run()).toMatchObject({ status: 'failed', reason: expect.stringContaining('brickwright bind') });

    await ask({ type: 'bind', deployment: DEPLOYMENT, key: 'subject', remoteId, autoApprove: true });
    await rerun();
    expect(await tags()).toEqual({ ...theirs, ours: '1' });
    await declare({});
    expect(await tags()).toEqual(theirs);
  });

  test('that start with "mlflow." stay when they leave the bundle', async () => {
    const { declare, tags, run } = subject('reserved');
    await declare({ 'mlflow.note.content': 'declared', plain: '1' });
    await declare({});

    expect(await tags()).toEqual({ 'mlflow.note.content': 'declared' });
    expect(await run()).toMatchObject({ status: 'succeeded' });
  });
});

test("MLflow's own update of a model ignores tags, which is why each takes a call", async () => {
  await byHand('POST', 'registered-models/create', { name: 'plain' });
  await byHand('PATCH', 'registered-models/update', { name: 'plain', description: 'new', tags: asList({ a: '1' }) });

  const { description, tags } = await findModel('plain');
  expect({ description, tags }).toEqual({ description: 'new', tags: undefined });
});

test("a change of tags leaves a model's description as it is", async () => {
  const { deploy } = onMlflow();
  const described = (tags) => bundle({ models: { m: { name: 'described', description: 'kept', tags: asList(tags) } } });
  await deploy(described({ tier: 'silver' }));
  await deploy(described({ tier: 'gold' }));

  expect(await findModel('described')).toMatchObject({ description: 'kept', tags: asList({ tier: 'gold' }) });
});
