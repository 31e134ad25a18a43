import { mapLimited } from '../../concurrency.ts';
import { inRepository, oneLine } from '../../diagnostic.ts';
import { explain, Refusal } from '../../errors.ts';
import type { PullRequest } from '../../forge.ts';
import { rulesFor } from '../../settings/rules.ts';
import { Blobs } from '../ingest/blobs.ts';
import { BUNDLES_AT_ONCE, Checkout, identify } from '../ingest/checkout.ts';
import { keys, type PullPointer } from '../keys.ts';
import { queuePreviews, queueReports } from '../messages.ts';
import { type ForgeServices, type Origin, PREVIEW_CONTEXT } from '../origin.ts';
import { sendNotice } from '../records/notice.ts';
import { MERGES, PREVIEW, type Preview } from '../records/preview.ts';
import { updateRecord } from '../records/record.ts';
import { affectedBy } from './subjects.ts';

const MERGES_REMEMBERED = 20;

/** Starts a new round for a pull request as it is now, whichever event led here. */
export async function preparePreview(services: ForgeServices, origin: Origin, number: number): Promise<void> {
  const pointer = { repo: origin.repo, number };
  // The record is read before the pull request, so a slower worker with an older head loses the write.
  const preview = await updateRecord(services, PREVIEW, keys.preview(pointer), async (current) => {
    const pull = await origin.git.pullRequest(number);
    if (pull.state === 'open') return newRound(services, origin, pull, current);
    return current && pull.mergedAs !== current.mergedAs ? { ...current, mergedAs: pull.mergedAs } : undefined;
  });
  if (!preview) return;
  if (preview.mergedAs !== undefined) await followMerge(services, pointer, preview, preview.mergedAs);
  const { round, subjects } = preview;
  await queuePreviews(
    services,
    subjects.flatMap(({ source }, index) =>
      source ? [{ type: 'preview', ...pointer, round, index, attempt: 0 }] : [],
    ),
  );
  await queueReports(services, { type: 'preview', ...pointer });
}

async function newRound(
  services: ForgeServices,
  origin: Origin,
  pull: PullRequest,
  current: Preview | undefined,
): Promise<Preview> {
  const { head, baseRef, fromFork } = pull;
  const base = (await origin.git.head(baseRef)) ?? '';
  const hasRules = base !== '' && rulesFor(origin.settings, baseRef).length > 0;
  const { subjects, problem } = hasRules
    ? await affectedBy(services, origin, pull, base).catch((error: unknown) => {
        if (error instanceof Refusal) return { subjects: [], problem: explain(error) };
        throw error;
      })
    : { subjects: [], problem: undefined };
  const hasComment = Boolean(current?.hasComment) || subjects.length > 0 || problem !== undefined;
  return { round: services.random.uuid(), head, base, baseRef, fromFork, problem, hasComment, subjects };
}

async function followMerge(
  services: ForgeServices,
  pointer: PullPointer,
  { subjects }: Preview,
  commit: string,
): Promise<void> {
  for (const { deployment, source } of subjects) {
    if (!deployment || !source) continue;
    await updateRecord(services, MERGES, keys.merges(deployment), (merges = []) =>
      merges.some((merge) => merge.commit === commit)
        ? undefined
        : [...merges, { ...pointer, commit }].slice(-MERGES_REMEMBERED),
    );
  }
}

/** A merge queue waits for the same required check. Its pull requests have their plans, so the bundles need only load. */
export async function checkMergeGroup(
  services: ForgeServices,
  origin: Origin,
  { commit, baseRef: ref }: { readonly commit: string; readonly baseRef: string },
): Promise<void> {
  const { store } = services;
  const { repo, git } = origin;
  const errorsAt = async (at: string | undefined): Promise<string[]> => {
    if (at === undefined || rulesFor(origin.settings, ref).length === 0) return [];
    const revision = { ...(await identify(origin)), ref, commit: at, entries: await git.tree(at) };
    const checkout = new Checkout(store, origin, revision, new Blobs(store, git, at));
    const bundles = await mapLimited(checkout.folders, BUNDLES_AT_ONCE, checkout.bundle);
    return bundles.flatMap(({ folder, errors }) => errors.map((error) => oneLine(inRepository(error, folder))));
  };
  const errors = await errorsAt(commit);
  const old = errors.length > 0 ? await errorsAt(await git.head(ref)) : [];
  const error = errors.find((each) => !old.includes(each));
  const description = error ?? 'the bundles load; the merge will be planned again';
  await sendNotice(services, {
    type: 'status',
    repo,
    commit,
    context: PREVIEW_CONTEXT,
    state: error ? 'failure' : 'success',
    description,
  });
}
