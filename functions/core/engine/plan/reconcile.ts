import { groupBy } from '../../concurrency.ts';
import { messageOf } from '../../errors.ts';
import { leasedApi } from '../../workspace/guarded.ts';
import { releaseLock } from '../handover/lock.ts';
import { keys } from '../keys.ts';
import { WakeUp } from '../message-formats.ts';
import { receiveAll, wakePlanner, wakePlannerAt } from '../messages.ts';
import { quietAfter } from '../records/change.ts';
import { DEPLOYMENT } from '../records/deployment.ts';
import { DESIRED } from '../records/desired.ts';
import { HeldRecord, Overtaken } from '../records/held-record.ts';
import { readValue } from '../records/record.ts';
import { isLasting } from '../setbacks.ts';
import { openWorkspace, type WorkspaceServices } from '../workspace.ts';
import { Controller, type Next } from './controller.ts';
import { dispatch } from './dispatch.ts';
import { startRun } from './start.ts';

export async function handleWakeUps(services: WorkspaceServices, bodies: readonly string[]): Promise<void> {
  const all = await receiveAll(services, 'plan', WakeUp, bodies);
  for (const [deployment, wakeUps] of groupBy(all, (wakeUp) => wakeUp.deployment)) {
    try {
      await reconcile(services, deployment, wakeUps);
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
      // Whoever wrote first has not seen our hints.
      await wakePlanner(services, { deployment });
    }
  }
}

/** Level-triggered: a wake-up only says where to look, and the records say what is to be done. */
async function reconcile(services: WorkspaceServices, deployment: string, wakeUps: readonly WakeUp[]): Promise<void> {
  const fresh = { generation: 0, runs: 0, history: [], lockId: services.random.uuid() };
  const [record, desired] = await Promise.all([
    HeldRecord.open(services, DEPLOYMENT, keys.deployment(deployment), fresh),
    readValue(services.store, DESIRED, keys.desired(deployment)),
  ]);
  if (!desired) return;
  const controller = new Controller(services, deployment, record, desired);
  if (!record.value.active && !(await startRun(controller))) return freeLeftoverLock(controller);

  while (record.value.active) {
    if ((await advance(controller, wakeUps)) === 'rest') return;
  }
  // The next run starts from a fresh look, since a push may have come while this one ended.
  if (desired.generation > record.value.generation || record.value.lockedAt) {
    await wakePlanner(services, { deployment });
  }
}

/** Nearly all wake-ups only dispatch, so a cold start leaves out the bundle reader and the kinds. */
async function advance(controller: Controller, wakeUps: readonly WakeUp[]): Promise<Next> {
  const { ending, progress } = controller.run;
  if (ending) return (await import('./finishing.ts')).finishRun(controller, ending);
  return progress ? dispatch(controller, progress, wakeUps) : (await import('./planning.ts')).planRun(controller);
}

/** After a passing fault the sweeper brings us here again. */
async function freeLeftoverLock(controller: Controller): Promise<void> {
  const { services, deployment, record } = controller;
  const { lockedAt, lockId, quietAt = 0 } = record.value;
  if (lockedAt === undefined) return;
  if (quietAt > controller.now) return wakePlannerAt(services, deployment, quietAt);
  // This runs without a lease, so the next run must wait until whatever it sends has landed.
  await record.save({ quietAt: quietAfter(services, services.deadline) });
  try {
    const { api } = leasedApi(await openWorkspace(services, deployment), services);
    await releaseLock(api, lockedAt, lockId);
    record.note({ lockedAt: undefined, quietAt });
  } catch (error) {
    services.log.warn('could not release deploy.lock', { deployment, error: messageOf(error) });
    record.note({ lockedAt: isLasting(error) ? undefined : lockedAt, quietAt: quietAfter(services, controller.now) });
  }
  await record.save();
}
