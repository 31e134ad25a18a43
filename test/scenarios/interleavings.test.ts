import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../functions/core/clock.ts';
import { deployAsCli, lockAsCli, readAsCli } from '../simulation/cli-model.ts';
import { LOCK } from '../simulation/sight.ts';
import { bundle, DEPLOYMENT, jobs, ROOT } from '../support/bundles.ts';
import { type Scenario, scenario } from '../support/scenario.ts';

// Interleavings that the simulation looks for, each told on its own.

const NIGHTLY = {
  resources: [{ type: 'jobs', uid: 'nightly', key: 'nightly', name: 'nightly', version: 1 }],
  files: {},
} as const;

const isUnlock = ({ path, body }) => path.endsWith('/workspace/delete') && body.path === LOCK;

/** Pushes, and cancels the run once a create has gone unanswered. */
async function cancelDuring({ forge, workspace, runUntil, ask }: Scenario, files: Record<string, string>) {
  forge.commit('main', files);
  await runUntil(() => workspace.requests.some(({ fault }) => fault));
  await ask({ type: 'cancel', deployment: DEPLOYMENT });
}

test('the CLI is kept out until a create that got no answer can no longer land', async () => {
  const { forge, workspace, runUntil, runUntilIdle, send, run } = scenario();
  workspace.faults.landLate('POST /api/2.2/jobs/create', 50 * SECOND);
  forge.commit('main', bundle(jobs('nightly')));
  await runUntil(() => workspace.writes().length > 0);
  await send({ type: 'cancel', deployment: DEPLOYMENT });
  await runUntil(async () => (await run())?.status === 'cancelled');

  expect(lockAsCli(workspace, 'the-cli')).toBe(false);
  await runUntilIdle();
  expect(lockAsCli(workspace, 'the-cli')).toBe(true);
});

test("an unlock that lands late does not remove the CLI's lock", async () => {
  const { forge, workspace, runUntil, runFor } = scenario();
  workspace.faults.landLate(isUnlock, 50 * SECOND);
  forge.commit('main', bundle(jobs('nightly')));
  await runUntil(() => workspace.requests.some(isUnlock));
  await runUntil(() => lockAsCli(workspace, 'the-cli'));
  await runFor(5 * MINUTE);

  expect(workspace.files().get(LOCK)?.content).toContain('the-cli');
});

test("after an unlock whose answer was lost, the CLI's files are not written again", async () => {
  const { forge, workspace, runUntil, runUntilIdle, run } = scenario();
  workspace.faults.loseResponse(isUnlock);
  forge.commit('main', bundle(jobs('nightly')));
  await runUntil(() => workspace.requests.some(isUnlock));
  expect(lockAsCli(workspace, 'the-cli')).toBe(true);
  const before = workspace.requests.length;
  await runUntilIdle();

  expect(workspace.requests.slice(before).filter(({ method }) => method !== 'GET')).toEqual([]);
  expect(await run()).toMatchObject({ status: 'succeeded' });
});

test('a job that the CLI makes beside one whose create was never answered is not forgotten', async () => {
  const world = scenario();
  const { workspace, live, ask, run } = world;
  workspace.faults.loseResponse('POST /api/2.2/jobs/create');
  await cancelDuring(world, bundle(jobs('nightly')));
  const [ours] = live('jobs');
  deployAsCli(workspace, NIGHTLY);
  expect(live('jobs')).toHaveLength(2);

  await ask({ type: 'rerun', deployment: DEPLOYMENT });
  expect(await run()).toMatchObject({ status: 'held', reason: expect.stringContaining('second copy') });
  await ask({ type: 'approve', deployment: DEPLOYMENT, run: 2 });
  expect(live('jobs')).toEqual([ours]);
  expect(workspace.files().get(`${ROOT}/state/resources.json`)?.content).toContain(ours.id);
});

test('prevent_destroy holds for a schema whose create was never answered', async () => {
  const world = scenario();
  world.workspace.faults.loseResponse('POST /api/2.1/unity-catalog/schemas');
  const gold = { catalog_name: 'main', name: 'gold', lifecycle: { prevent_destroy: true } };
  await cancelDuring(world, bundle({ schemas: { gold } }));
  await world.deploy(bundle({}));

  expect(await world.run()).toMatchObject({ status: 'failed', reason: expect.stringContaining('prevent_destroy') });
  expect(world.live('schemas')).toHaveLength(1);
});

test('a job is not forgotten when the CLI writes over the state of a lineage that was just taken over', async () => {
  const { workspace, deploy, ask, live, run } = scenario();
  const rerunAndApprove = async () => {
    await ask({ type: 'rerun', deployment: DEPLOYMENT });
    await ask({ type: 'approve', deployment: DEPLOYMENT, run: (await run())?.number });
  };
  await deploy(bundle(jobs('nightly')));
  const [ours] = live('jobs');
  deployAsCli(workspace, NIGHTLY, '');
  const outdated = readAsCli(workspace);
  await rerunAndApprove();
  deployAsCli(workspace, NIGHTLY, outdated);
  expect(live('jobs')).toHaveLength(2);

  await rerunAndApprove();
  expect(live('jobs')).toEqual([ours]);
});

test.each(['declared', 'removed'])(
  'a protected volume that is gone, and %s, does not block its schema',
  async (block) => {
    const { workspace, deploy, run } = scenario();
    const gold = { catalog_name: 'main', name: 'gold' };
    const raw = { catalog_name: 'main', schema_name: 'gold', name: 'raw', lifecycle: { prevent_destroy: true } };
    await deploy(bundle({ schemas: { gold }, volumes: { raw } }));
    workspace.call('DELETE', '/api/2.1/unity-catalog/volumes/main.gold.raw');
    const schemas = { gold: { ...gold, storage_root: 's3://elsewhere' } };
    await deploy(bundle({ schemas, volumes: block === 'declared' ? { raw } : {} }));

    expect(await run()).toMatchObject({ status: 'held', reason: expect.stringContaining('schemas.gold') });
  },
);
