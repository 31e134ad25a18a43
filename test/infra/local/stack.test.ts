import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Settings } from '../../../functions/core/settings/schema.ts';
import { FUNCTION_NAMES } from '../../../infra/aws/wiring.ts';
import { RunFollower } from '../../../infra/local/follow.ts';
import { type LocalStackOptions, startLocalStack } from '../../../infra/local/stack.ts';
import { workTree } from '../../adapters/forges/work-tree.ts';
import { skippingClock } from '../../support/skipping-clock.ts';
import { jobBundle } from './bundle.ts';

async function stackWith(options: LocalStackOptions = {}) {
  const stack = await startLocalStack({ skipTime: skippingClock(), ...options });
  const folder = await mkdtemp(join(tmpdir(), 'brickwright-clone-'));
  onTestFinished(async () => {
    await rm(folder, { recursive: true, force: true });
    await stack.close();
  });
  const clone = await workTree(folder, stack.forge.gitUrl());
  async function push(files: Record<string, string>, branch = 'main') {
    const commit = await clone.commit(files);
    await clone.push(`HEAD:refs/heads/${branch}`);
    await stack.idle();
    return Object.values(stack.forge.statusesOf(commit));
  }
  return { stack, push };
}

test('a git push deploys through every function, within their roles, whatever host the bundle names', async () => {
  const { stack, push } = await stackWith();
  const [status] = await push(jobBundle('nightly', 'https://elsewhere.test'));
  expect(status).toMatchObject({ state: 'success' });
  expect(await (await fetch(`${status.url}`)).text()).toContain('jobs.nightly');

  const [{ id }] = stack.workspace.inventory();
  stack.workspace.call('POST', '/api/2.2/jobs/delete', { job_id: BigInt(id) });
  await stack.queue.send('requests', [{ body: '{"type": "rerun", "deployment": "local/etl/dev"}' }]);
  await stack.idle();
  await stack.sweep();
  await stack.idle();
  expect(stack.workspace.inventory()).toMatchObject([{ type: 'jobs', name: 'nightly' }]);
  expect(Object.keys(stack.usage.byFunction).sort()).toEqual(FUNCTION_NAMES.toSorted());

  const follower = new RunFollower(stack.store);
  const endings = (await follower.news()).filter((line) => line.includes('succeeded'));
  expect(endings).toEqual([1, 2].map((run) => expect.stringContaining(`Run ${run} of local/etl/dev succeeded`)));
  expect(await follower.news()).toEqual([]);
});

test("an operator's own settings run unchanged, with a stand-in for each forge and workspace", async () => {
  const variables = { owner: { parameter: '/team/owner' } };
  const settings = Settings.parse({
    forges: { 'github.com': { type: 'github', secret: 'managed/github' } },
    workspaces: {
      staging: { host: 'https://staging.test', secret: '/b/staging' },
      prod: { host: 'https://prod.test', secret: 'managed/prod' },
    },
    repositories: [
      {
        repo: 'github.com/acme/platform',
        deploy: [
          { branch: 'main', workspace: 'staging' },
          { branch: 'live', workspace: 'prod', variables },
        ],
      },
    ],
  });
  const { stack, push } = await stackWith({ settings, parameters: { '/team/owner': 'payments' } });
  const files = jobBundle('nightly', 'https://prod.test');
  files['databricks.yml'] += '      description: ${var.owner}\nvariables: { owner: { default: nobody } }\n';

  expect(await push(files, 'live')).toMatchObject([{ state: 'success' }]);
  expect(await push({}, 'main')).toMatchObject([
    { state: 'failure', description: expect.stringContaining('workspace.host') },
  ]);
  expect(stack.workspaces.get('prod')?.writes()).toMatchObject([
    { body: { name: 'nightly', description: 'payments' } },
  ]);
  expect(stack.workspaces.get('staging')?.writes()).toEqual([]);
});

test('a run whose functions are each killed once still ends with one job', async () => {
  const killed = new Set<string>();
  const { stack, push } = await stackWith({
    mishap: ({ name }) =>
      name === 'webhook' || killed.has(name) ? undefined : killed.add(name) && { killAfterCalls: 4 },
  });
  expect(await push(jobBundle('nightly'))).toMatchObject([{ state: 'success' }]);
  expect([...killed]).toEqual(expect.arrayContaining(['planner', 'apply', 'files', 'reporter']));
  expect(stack.workspace.inventory()).toMatchObject([{ name: 'nightly' }]);
});

test('a real workspace that the settings do not name is refused, so that it is not taken to be in use', async () => {
  const settings = Settings.parse({ forges: {}, workspaces: {}, repositories: [] });
  const realWorkspace = { host: 'https://other.test', credentials: { token: 't' } };
  await expect(startLocalStack({ settings, realWorkspace })).rejects.toThrow(
    'no workspace in the settings has the host',
  );
});
