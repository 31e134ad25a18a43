import { SECOND } from '../../clock.ts';
import { explain, Refusal } from '../../errors.ts';
import { quoted } from '../../render/comment.ts';
import { rulesFor } from '../../settings/rules.ts';
import type { Rule } from '../../settings/schema.ts';
import { keys } from '../keys.ts';
import type { ForgeWork } from '../message-formats.ts';
import { queueReports } from '../messages.ts';
import type { ForgeServices, Origin } from '../origin.ts';
import { preparePreview } from '../preview/prepare.ts';
import { APPROVAL } from '../records/approval.ts';
import { DEPLOYMENT } from '../records/deployment.ts';
import type { Source } from '../records/desired.ts';
import { sendNotice } from '../records/notice.ts';
import { PREVIEW, type PreviewPlan, readPreviewPlans } from '../records/preview.ts';
import { readValue, updateRecord } from '../records/record.ts';
import { requireRule } from '../rule.ts';
import { obey } from './orders.ts';

type Commented = Extract<ForgeWork, { type: 'comment' }>;

const HELP = `| Comment | What it does |
| --- | --- |
| \`/brickwright plan\` | Plans this pull request again |
| \`/brickwright approve\` | Approves exactly the changes shown. After the merge, lets a held deploy go ahead |
| \`/brickwright rerun\` | After the merge, deploys again and finishes what is left |
| \`/brickwright help\` | Shows this |`;

export async function answerComment(services: ForgeServices, origin: Origin, work: Commented): Promise<void> {
  const markdown = await answer(services, origin, work);
  if (!markdown) return;
  await sendNotice(services, { type: 'reply', repo: origin.repo, number: work.number, to: work.comment.id, markdown });
}

async function answer(services: ForgeServices, origin: Origin, work: Commented): Promise<string | undefined> {
  const { author, command } = work.comment;
  if (!(await origin.git.canWrite(author))) return `${quoted(author)} needs write access to give Brickwright commands.`;
  const pull = await origin.git.pullRequest(work.number);
  const rules = rulesFor(origin.settings, pull.baseRef);
  const allowed = await Promise.all(rules.map((rule) => isApprover(origin, rule, author)));
  const mayUse = (rule: Rule): boolean => allowed[rules.indexOf(rule)] ?? false;
  if (rules.length > 0 && !rules.some(mayUse)) return `${quoted(author)} is not among the approvers for this branch.`;

  if (command === 'help') return HELP;
  if (command !== 'plan' && command !== 'approve' && command !== 'rerun')
    return `${quoted(command)} is no command.\n\n${HELP}`;
  if (pull.state === 'closed') return 'This pull request is closed.';
  if (command === 'plan') {
    if (pull.state === 'merged')
      return 'This pull request is merged. To deploy it again, comment `/brickwright rerun`.';
    await preparePreview(services, origin, work.number);
    return undefined;
  }
  if (command === 'rerun' && pull.state === 'open')
    return 'Nothing is deployed before the merge. To plan again, comment `/brickwright plan`.';

  const pointer = { repo: origin.repo, number: work.number };
  const preview = await readValue(services.store, PREVIEW, keys.preview(pointer));
  if (pull.state === 'open' && (preview?.head !== pull.head || preview.baseRef !== pull.baseRef)) {
    return 'The latest push has not been planned yet. Approve once its plan is shown.';
  }
  const plans = preview ? await readPreviewPlans(services.store, pointer, preview) : [];
  const lines: string[] = [];
  for (const [index, { deployment, source }] of (preview?.subjects ?? []).entries()) {
    if (!deployment || !source) continue;
    const said = await actOn(services, work, {
      deployment,
      source,
      plan: plans[index],
      mergedAs: pull.mergedAs,
      mayUse,
    });
    lines.push(`- ${quoted(deployment)}: ${said}`);
  }
  await queueReports(services, { type: 'preview', ...pointer });
  return lines.join('\n') || 'This pull request affects no deployment.';
}

async function isApprover({ git }: Origin, { approvers }: Rule, user: string): Promise<boolean> {
  if (!approvers) return true;
  for (const name of approvers.map((approver) => approver.slice(1))) {
    if (name.includes('/') ? await git.isInTeam(user, name) : name.toLowerCase() === user.toLowerCase()) return true;
  }
  return false;
}

interface Subject {
  readonly deployment: string;
  readonly source: Source;
  readonly plan: PreviewPlan | undefined;
  readonly mergedAs: string | undefined;
  mayUse(rule: Rule): boolean;
}

/** Returns what to say about it, as Markdown. */
async function actOn(services: ForgeServices, { repo, number, comment }: Commented, subject: Subject): Promise<string> {
  const { deployment, source, plan, mergedAs, mayUse } = subject;
  const by = `${comment.author} on ${repo}#${number}`;
  const signed = { deployment, by, id: `comment-${comment.id}` };
  // A comment, or a replay of its webhook, approves nothing that was planned after it. Forges give whole seconds.
  const isSeen = (shownAt: number): boolean => shownAt < comment.createdAt + SECOND;
  try {
    if (!mayUse(requireRule(services.settings, deployment, source))) return 'you are not among its approvers.';
    if (comment.command === 'rerun') {
      await obey(services, { type: 'rerun', ...signed });
      return 'a new run is queued.';
    }
    const record = await readValue(services.store, DEPLOYMENT, keys.deployment(deployment));
    if (mergedAs !== undefined) {
      const run = record?.history[0];
      if (run?.status !== 'held' || !run.commits.includes(mergedAs)) return 'no run of this merge is held.';
      if (run.commit !== mergedAs)
        return 'the held run has later commits too. Approve it with the `brickwright` command.';
      if (!isSeen(run.endedAt)) return 'the run was held after this comment. Look at it, then approve again.';
      await obey(services, { type: 'approve', run: run.number, ...signed });
      return `run ${run.number} is approved.`;
    }
    if (!plan || !isSeen(plan.at)) return 'its plan was not ready. Look at it, then approve again.';
    if (plan.guards.length === 0) return 'nothing needs an approval.';
    const approval = { by, guards: plan.guards, afterRun: record?.runs ?? 0 };
    await updateRecord(services, APPROVAL, keys.approval(deployment, source.fingerprint), () => approval);
    return 'approved, for exactly the changes shown.';
  } catch (error) {
    if (error instanceof Refusal) return quoted(explain(error));
    throw error;
  }
}
