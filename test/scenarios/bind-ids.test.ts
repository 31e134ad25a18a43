import { expect, test } from 'vitest';
import { bundle, DEPLOYMENT } from '../support/bundles.ts';
import { scenario } from '../support/scenario.ts';

test.each([' ', '.', '..', '/'])('a bind to "%s" is refused, and the resource stays unbound', async (remoteId) => {
  const { deploy, ask, run, workspace, live } = scenario();
  workspace.faults.fail('POST /api/2.1/unity-catalog/catalogs', { status: 403 });
  await deploy(bundle({ catalogs: { lake: { name: 'lake' } } }));

  await ask({ type: 'bind', deployment: DEPLOYMENT, key: 'lake', remoteId, autoApprove: true });
  expect(await run()).toMatchObject({ status: 'failed', reason: expect.stringContaining('is no id') });
  await ask({ type: 'rerun', deployment: DEPLOYMENT });
  expect(live('catalogs')).toMatchObject([{ name: 'lake' }]);
});
