import { expect, test } from 'vitest';
import { bundle, jobs } from '../support/bundles.ts';
import { scenario } from '../support/scenario.ts';

test('a push deploys the bundle and says so on the commit', async () => {
  const { deploy, live, statusOf } = scenario();
  const commit = await deploy(bundle(jobs('nightly')));
  expect(live('jobs')).toMatchObject([{ name: 'nightly' }]);
  expect(statusOf(commit)).toMatchObject({ state: 'success', description: '1 created, 1 file uploaded' });
});
