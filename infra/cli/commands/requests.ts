import type { OperatorRequest } from '../../../functions/core/engine/message-formats.ts';
import type { Task } from '../../../functions/core/engine/records/desired.ts';
import type { Signed } from '../../../functions/core/engine/requests/orders.ts';
import { findRun, viewRun } from '../../../functions/core/engine/views/run.ts';
import { Refusal } from '../../../functions/core/errors.ts';
import { isActive } from '../../../functions/core/render/runs.ts';
import { runAsText } from '../../../functions/core/render/text.ts';
import type { RunView } from '../../../functions/core/render/views.ts';
import { printable, shortCommit } from '../../../functions/core/render/words.ts';
import { command } from '../../../functions/core/shell.ts';
import { runAsJson } from '../json-output.ts';
import { print, printJson, tell } from '../output.ts';
import { type Condition, conditionOf } from '../stack/condition.ts';
import { findDeployment } from '../stack/names.ts';
import { DEFAULT_TIMEOUT_SECONDS, type WatchFlags } from '../stack/polling.ts';
import { type Answer, sendRequest } from '../stack/send-request.ts';
import { watchOrders, watchRun } from '../stack/watch-runs.ts';
import { connectToStack, type StackConnection } from '../stack-connection.ts';
import { confirm, styleOf, userName } from '../terminal.ts';

// The commands that change something on a stack. Each sends one message to the requests queue.

export interface RequestFlags extends WatchFlags {
  readonly id?: string;
  readonly by?: string;
  readonly timeout?: number;
  readonly run?: number;
}

type Wish<T = OperatorRequest> = T extends unknown ? Omit<T, 'deployment' | 'id' | 'by'> : never;
type Name = string | undefined;

export const request = (wish: Wish, name: Name, flags: RequestFlags): Promise<void> => submit(name, flags, () => wish);

export function requestTask(
  task: Exclude<Task, { type: 'deploy' }>,
  name: string,
  flags: RequestFlags & { readonly autoApprove?: boolean },
): Promise<void> {
  const { autoApprove } = flags;
  if (task.type === 'unbind') return request(task, name, flags);
  if (task.type === 'destroy') return request({ ...task, autoApprove }, name, flags);
  return request({ type: 'bind', key: task.key, remoteId: task.id, autoApprove }, name, flags);
}

export async function rollback(name: Name, flags: RequestFlags & { readonly to?: string }): Promise<void> {
  const commit = flags.to?.toLowerCase();
  if (commit !== undefined && !/^[0-9a-f]{7,64}$/.test(commit)) {
    throw new Refusal(
      `"${printable(commit)}" is not a commit id`,
      'Give at least 7 of its digits. For a tag or a branch, "git rev-parse" prints them.',
    );
  }
  return request({ type: 'rollback', commit }, name, flags);
}

/** Unless there is something queued to withdraw, it names the run, so that a request that is late does not cancel the next one. */
export const cancel = (name: Name, flags: RequestFlags): Promise<void> =>
  submit(name, flags, (_, { runs: [latest], queued }) => {
    const withdraws = queued.some(({ task }) => task.type !== 'deploy');
    return { type: 'cancel', run: flags.run ?? (withdraws ? undefined : latest?.number) };
  });

export const approve = (name: Name, flags: RequestFlags): Promise<void> =>
  submit(name, flags, async (stack, { id }) => ({ type: 'approve', run: flags.run ?? (await review(stack, id)) }));

/** Shows the held run, and returns its number once the person has said yes. */
async function review({ store }: StackConnection, deployment: string): Promise<number> {
  const run = await findRun(store, deployment);
  const guards = run?.ending?.guards;
  const view = guards && (await viewRun(store, deployment, run.id));
  if (!view) {
    throw new Refusal(
      `no run of ${deployment} waits for an approval`,
      `See where it stands with "${command('show', deployment)}".`,
    );
  }
  tell(`${runAsText({ ...view, nextCommand: undefined }, styleOf(process.stderr))}\n\nThis needs your approval:`);
  for (const { why } of guards) tell(`  - ${printable(why)}`);
  if (await confirm(`Approve run ${view.number}?`)) return view.number;
  const direct = command('approve', deployment, '--run', view.number);
  throw new Refusal('nothing was approved', `To approve without being asked, run "${direct}".`);
}

async function submit(
  name: Name,
  flags: RequestFlags,
  wishFor: (stack: StackConnection, condition: Condition) => Wish | Promise<Wish>,
): Promise<void> {
  const { output, watch, timeout = DEFAULT_TIMEOUT_SECONDS } = flags;
  const stack = await connectToStack(flags);
  const deployment = await findDeployment(stack, name);
  const before = await conditionOf(stack.store, deployment);
  const signature = { deployment, id: flags.id ?? stack.random.uuid(), by: flags.by ?? userName() };
  const signed: Signed = { ...(await wishFor(stack, before)), ...signature };
  const answer = await sendRequest(stack, signed, timeout);
  const say = output === 'json' ? tell : print;
  let run: RunView | undefined;

  if (answer.outcome === 'repeated') say(`Request ${printable(signed.id)} was taken earlier, and acts only once.`);
  if (answer.outcome === 'taken') {
    const after = await conditionOf(stack.store, deployment);
    say(printable(`Taken: ${effectOf(signed, after)}.`));
    const waits = after.desired.pausedBy && after.queued.length > 0 && signed.type !== 'pause';
    if (waits) say(printable(`It is paused by ${after.desired.pausedBy}. Next: ${command('resume', deployment)}`));
    if (watch) run = await watchAfter(stack, signed, before, flags);
    else if (!waits && leadsToRun(signed, before)) say(`Follow it with: ${command('show', deployment, '--watch')}`);
    const isAsWanted = run ? run.status === 'succeeded' || run.status === hopedFor(signed) : !waits;
    if (watch && !isAsWanted && signed.type !== 'pause') process.exitCode = 1;
  }
  if (output === 'json') {
    printJson({
      request: signed,
      outcome: answer.outcome,
      reason: answer.reason ?? null,
      run: run ? runAsJson(run) : null,
    });
  }
  refuseUnlessTaken(signed, answer, timeout);
}

const hopedFor = ({ type }: Signed): RunView['status'] => (type === 'cancel' ? 'cancelled' : 'succeeded');

const leadsToRun = ({ type }: Signed, { queued }: Condition): boolean =>
  type === 'resume' ? queued.length > 0 : type !== 'pause';

function watchAfter(
  { store }: StackConnection,
  { type, deployment }: Signed,
  { runs: [latest] }: Condition,
  flags: RequestFlags,
): Promise<RunView | undefined> {
  const active = latest && isActive(latest) ? latest.number : undefined;
  if (type === 'pause' && !active) return Promise.resolve(undefined);
  if (active && (type === 'cancel' || type === 'pause')) return watchRun(store, deployment, active, flags);
  return watchOrders(store, deployment, active ?? (latest?.number ?? 0) + 1, flags);
}

function effectOf(asked: Signed, { id, desired, pinnedBehind }: Condition): string {
  const commit = shortCommit(desired.source.commit);
  switch (asked.type) {
    case 'rerun':
      return `${id} deploys ${asked.only ? `${asked.only.join(', ')} from ` : ''}${commit} again`;
    case 'rollback':
      return pinnedBehind
        ? `${id} goes back to ${commit}, and stays there until the next push`
        : `${id} deploys ${commit}`;
    case 'approve':
      return `run ${asked.run} of ${id} is approved`;
    case 'cancel':
      return asked.run === undefined
        ? `what was queued for ${id} is withdrawn, but for deploys, and any active run stops`
        : `run ${asked.run} of ${id} stops once the calls in flight have ended`;
    case 'pause':
      return `${id} starts no more runs until "${command('resume', id)}"`;
    case 'resume':
      return `${id} starts runs again`;
    case 'unlock':
      return `${id} breaks the lock and carries on`;
    case 'bind':
      return `${id} is to adopt ${asked.remoteId} as ${asked.key}`;
    case 'unbind':
      return `${id} is to let go of ${asked.key}`;
    case 'destroy':
      return `${id} is to be destroyed${asked.autoApprove ? '' : ', once its plan is approved'}`;
  }
}

function refuseUnlessTaken({ id }: Signed, { outcome, reason = '' }: Answer, seconds: number): void {
  if (outcome === 'set_aside') throw new Refusal(`the request was set aside: ${printable(reason)}`);
  if (outcome !== 'unanswered') return;
  throw new Refusal(
    `the request is on the queue, but has had no answer within ${seconds} s`,
    `It may yet be taken; repeat the command with "--id ${printable(id)}" to find out. "${command('doctor')}" checks the stack.`,
  );
}
