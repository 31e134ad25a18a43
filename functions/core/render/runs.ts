import { type ChangeView, type ProgressView, RUN_ENDINGS, type RunView } from './views.ts';

export const isActive = ({ status }: Pick<RunView, 'status'>): boolean => !RUN_ENDINGS.some((each) => each === status);

export interface TrackedChange {
  readonly change: ChangeView;
  readonly progress: ProgressView;
}

/** Each change that the run reports on, in the order of the plan. */
export function trackedChanges(run: RunView): TrackedChange[] {
  const byOffset = new Map(run.progress.map((progress) => [progress.offset, progress]));
  return (run.plan?.changes ?? []).flatMap((change) => {
    const progress = byOffset.get(change.offset);
    return progress ? [{ change, progress }] : [];
  });
}

export const failedChanges = (run: RunView): TrackedChange[] =>
  trackedChanges(run).filter(({ progress }) => progress.status === 'failed');

/** Such as "Run 4", or "Run 5 (destroy)". */
export const runName = ({ number, task }: RunView): string => `Run ${number}${task === 'deploy' ? '' : ` (${task})`}`;
