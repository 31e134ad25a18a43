import { MINUTE } from '../../clock.ts';
import { mapLimited, STORE_WIDTH } from '../../concurrency.ts';
import { describeTotals } from '../../render/totals.ts';
import { counted, shortKey } from '../../render/words.ts';
import { keys } from '../keys.ts';
import type { WakeUp } from '../message-formats.ts';
import { queueSteps } from '../messages.ts';
import { CHANGE, type ChangeRecord, isLive, readChanges, UNSTARTED } from '../records/change.ts';
import type { Ending, Progress } from '../records/deployment.ts';
import { type Change, fileCounts, loadPlan, type Plan, queueFor } from '../records/plan.ts';
import { updateRecord } from '../records/record.ts';
import type { Controller, Next } from './controller.ts';
import { offsetsIn, rangesOf } from './ranges.ts';
import { readyChanges } from './readiness.ts';

/** After this long without word, a change is looked at in case its message was never sent. */
const OVERDUE = 2 * MINUTE;

type Flight = Progress['inFlight'][number];

/** Notes which changes have settled and queues those that became ready. It reads only records in flight. */
export async function dispatch(controller: Controller, progress: Progress, wakeUps: readonly WakeUp[]): Promise<Next> {
  const { services, pointer, run, now } = controller;
  const cancellation = controller.cancellation();
  if (cancellation) return controller.end(cancellation);
  const plan = await loadPlan(services.store, pointer, run.plan ?? 0);
  const hinted = new Set(wakeUps.flatMap(({ change }) => (change?.run === run.id ? [change.offset] : [])));
  const looksAtAll = wakeUps.some(({ change }) => !change);
  const isOverdue = ({ sentAt }: Flight): boolean => now - sentAt >= OVERDUE;

  const done = new Set(offsetsIn(progress.done));
  const stopped = new Set(offsetsIn(progress.stopped));
  const again: number[] = [];
  const flights = await mapLimited(progress.inFlight, STORE_WIDTH, async (flight): Promise<Flight[]> => {
    const { offset } = flight;
    if (!looksAtAll && !hinted.has(offset) && !isOverdue(flight)) return [flight];
    const { status, parked, lease, dueAt = 0 } = await lookAt(controller, offset);
    if (status !== 'open') {
      (status === 'done' ? done : stopped).add(offset);
      return [];
    }
    if (isOverdue(flight) && !isLive(lease, now) && now - dueAt >= OVERDUE) again.push(offset);
    return [{ offset, parked, sentAt: isOverdue(flight) ? now : flight.sentAt }];
  });
  const still = flights.flat();

  const ready = readyChanges(plan.changes, { done, stopped, inFlight: new Set(still.map(({ offset }) => offset)) });
  const room = services.settings.limits.changesInFlight - still.filter(({ parked }) => !parked).length;
  const starting = ready.slice(0, Math.max(room, 0));
  const inFlight = [...still, ...starting.map(({ offset }) => ({ offset, sentAt: now }))];
  const next = { done: rangesOf(done), stopped: rangesOf(stopped), inFlight };
  if (inFlight.length === 0) return controller.end(await endingOf(controller, plan, [...stopped]), { progress: next });
  if (JSON.stringify(next) === JSON.stringify(progress)) return 'rest';

  // Saved before it is sent, so that an ending run knows of every change that may yet start.
  await controller.saveRun({ progress: next });
  await send(controller, [...starting, ...again.flatMap((offset) => plan.changes[offset] ?? [])]);
  if (parkedIn(next) !== parkedIn(progress)) await controller.report();
  return 'rest';
}

const parkedIn = ({ inFlight }: Progress): number | undefined => inFlight.find(({ parked }) => parked)?.offset;

/** A change that only waits to retry gives way to a newer commit. */
async function lookAt(controller: Controller, offset: number): Promise<ChangeRecord> {
  const newer = controller.supersession();
  const record = await updateRecord(controller.services, CHANGE, keys.change(controller.pointer, offset), (current) =>
    newer && current?.status === 'open' && current.waitingOn === 'busy' && current.lease === undefined
      ? { ...current, status: 'superseded' as const, reason: newer.reason, dueAt: undefined }
      : undefined,
  );
  return record ?? UNSTARTED;
}

async function send({ services, pointer, run }: Controller, changes: readonly Change[]): Promise<void> {
  for (const queue of ['files', 'apply'] as const) {
    const steps = changes
      .filter((change) => queueFor(change) === queue)
      .map(({ offset }) => ({ ...pointer, plan: run.plan ?? 0, offset, step: 0 }));
    if (steps.length > 0) await queueSteps(services, queue, steps);
  }
}

async function endingOf(controller: Controller, plan: Plan, stopped: readonly number[]): Promise<Ending> {
  const records = await readChanges(
    controller.services.store,
    controller.pointer,
    stopped.toSorted((a, b) => a - b),
  );
  const [first, ...others] = [...records].filter(([, { status }]) => status !== 'superseded');
  if (first) {
    const [offset, { reason }] = first;
    const more = others.length > 0 ? ` (and ${counted(others.length, 'more failure')})` : '';
    return controller.failure(`${shortKey(plan.changes[offset]?.key ?? '')}: ${reason}${more}`);
  }
  const [superseded] = records.values();
  if (superseded) return { status: 'superseded', reason: superseded.reason ?? 'superseded' };
  return { status: 'succeeded', reason: summaryOf(controller, plan) };
}

function summaryOf({ run: { task, leftOut } }: Controller, { changes }: Plan): string {
  if (task.type === 'bind') return `bound ${task.key} to ${task.id}`;
  if (task.type === 'unbind') return `unbound ${task.key}, which stays in the workspace`;
  const resources = changes.filter((change) => change.work === 'resource');
  const totals = describeTotals(resources, 'done', fileCounts(changes));
  return leftOut ? `${totals}; ${counted(leftOut, 'change')} left out` : totals;
}
