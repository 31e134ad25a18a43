import { describe, expect, test } from 'vitest';
import { bundle, DEPLOYMENT, jobs, reference } from '../support/bundles.ts';
import { scenario } from '../support/scenario.ts';

const about = (name: string, other: string) => ({ name, description: reference(`resources.jobs.${other}.id`) });

describe.each([
  { fault: 'leads nowhere', broken: { a: about('a', 'b') } },
  { fault: 'leads in a circle', broken: { a: about('a', 'b'), b: about('b', 'a') } },
])('a reference that $fault stops a deploy', ({ broken }) => {
  async function afterFailedDeploy() {
    const world = scenario();
    await world.deploy(bundle(jobs('a', 'b')));
    await world.deploy(bundle({ jobs: broken }));
    expect([(await world.run()).status, world.live('jobs').length]).toEqual(['failed', 2]);
    return world;
  }

  test('but not a destroy', async () => {
    const { ask, live } = await afterFailedDeploy();
    await ask({ type: 'destroy', deployment: DEPLOYMENT, autoApprove: true });

    expect(live('jobs')).toEqual([]);
  });

  test('but not an unbind', async () => {
    const { ask, deploy, live } = await afterFailedDeploy();
    await ask({ type: 'unbind', deployment: DEPLOYMENT, key: 'b' });
    await deploy(bundle({}));

    expect(live('jobs')).toMatchObject([{ name: 'b' }]);
  });
});
