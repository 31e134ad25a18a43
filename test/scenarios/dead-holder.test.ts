import { expect, test } from 'vitest';
import { MINUTE } from '../../functions/core/clock.ts';
import { bundle, DEPLOYMENT, ROOT } from '../support/bundles.ts';
import { scenario } from '../support/scenario.ts';

const LOCK = `${ROOT}/state/deploy.lock`;
const named = (name: string) => bundle({ jobs: { j: { name } } });

/** Run 2's apply function freezes just after it has claimed the job's change, and a third commit is pushed. */
async function withFrozenApply() {
  const world = scenario();
  const { deploy, forge, store, runUntilIdle, runFor } = world;
  await deploy(named('first'));
  let thaw = () => {};
  const put = store.put.bind(store);
  const frozen = new Promise<void>((announce) => {
    store.put = async (key, ...rest) => {
      const etag = await put(key, ...rest);
      if (!key.endsWith('/changes/1.json')) return etag;
      store.put = put;
      await new Promise<void>((resume) => {
        thaw = resume;
        announce();
      });
      return etag;
    };
  });
  forge.commit('main', named('second'));
  const invocation = runUntilIdle();
  await frozen;
  const third = forge.commit('main', named('third'));
  await runFor(MINUTE);
  const wake = () => {
    thaw();
    return invocation;
  };
  return { ...world, third, wake };
}

test("the next deploy waits for a dead function's lease, then goes ahead, and its late write is refused", async () => {
  const { third, wake, statusOf, runUntilIdle, live, workspace, run } = await withFrozenApply();
  expect(statusOf(third)).toMatchObject({ state: 'pending', description: 'queued behind run 2' });
  expect(workspace.files().has(LOCK)).toBe(true);

  await runUntilIdle();
  expect(statusOf(third).state).toBe('success');
  const [calls, second] = [workspace.requests.length, await run(2)];
  await wake();
  expect(workspace.requests).toHaveLength(calls);
  expect(await run(2)).toEqual(second);
  expect(live('jobs')).toMatchObject([{ name: 'third' }]);
  expect(workspace.files().has(LOCK)).toBe(false);
});

test('an operator sees which run holds the deployment, and cancels it', async () => {
  const { third, wake, statusOf, run, ask, live } = await withFrozenApply();
  expect(await run()).toMatchObject({
    ...{ number: 2, status: 'applying', startedBy: 'push to main' },
    progress: [{ status: 'done' }, { status: 'working' }],
  });
  await ask({ type: 'cancel', deployment: DEPLOYMENT, run: 2, by: 'operator' });
  await wake();
  expect(await run(2)).toMatchObject({ status: 'cancelled', reason: expect.stringContaining('operator') });
  expect(statusOf(third).state).toBe('success');
  expect(live('jobs')).toMatchObject([{ name: 'third' }]);
});
