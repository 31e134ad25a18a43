import { done, type Existing, type Outcome } from '../../kinds/kind.ts';
import { isMissing, refusalIn, unlessMissing } from '../../workspace/errors.ts';
import { DONE, type ResourceStep, resultOf, type StepResult, untilQuiet } from './step.ts';

/** Deletes the old resource and waits until it is gone. One that the plan found gone is only forgotten. */
export async function remove(step: ResourceStep): Promise<StepResult> {
  const { kind, change, record, clock } = step;
  const call = { ...step.call, id: change.remoteId ?? '', config: change.applied ?? {} };
  if (change.remote && !record.value.removal) {
    const outcome = await sendDelete(step, call);
    if (outcome.outcome !== 'done') return resultOf(outcome, 'busy');
    record.note({ removal: 'accepted', memo: outcome.memo });
    if (kind.gone) await record.save();
  }
  if (change.remote && kind.gone) {
    const { memo = {} } = record.value;
    const outcome = (await unlessMissing(kind.gone({ ...call, memo }))) ?? done();
    if (outcome.outcome === 'wait') record.note({ memo: outcome.memo ?? memo });
    if (outcome.outcome !== 'done') return resultOf(outcome, 'ready');
  }
  // A delete that landed late would hit whatever takes the name next.
  const waiting = untilQuiet(step, clock.now(), 'an earlier delete got no answer, and may still land');
  if (!waiting) record.note({ removal: 'gone', memo: undefined });
  return waiting ?? DONE;
}

async function sendDelete({ kind, change }: ResourceStep, call: Existing): Promise<Outcome> {
  try {
    return (await kind.delete?.(call)) ?? done();
  } catch (error) {
    const refusal = refusalIn(error);
    if (isMissing(error) || refusal?.metadata?.declarative_context === 'MANAGED_BY_PARENT') return done();
    if (refusal?.status !== 403 || change.action === 'recreate') throw error;
    // A deleted job can answer 403. One that can still be read is only not ours to delete, and must not be forgotten.
    const remote = await unlessMissing(kind.read(call)).catch((again: unknown) => {
      if (refusalIn(again)?.status !== 403) throw again;
    });
    if (remote) throw error;
    return done();
  }
}
