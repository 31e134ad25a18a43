import { type Context, reportBlocker } from '../pass.ts';
import { relativeTo } from '../paths/tree-path.ts';
import { put, putIfBlank } from '../value/edit.ts';
import { isOn, placeAt, textAt, type Value } from '../value/value.ts';

/** What the bundle states about git outranks what the commit says. */
export function addGitDetails(config: Value, { options: { git = {} }, snapshot, syncRoot }: Context): Value {
  const found = { branch: git.branch, commit: git.commit, origin_url: git.originUrl };
  const rootPath = relativeTo(snapshot.outsideGit ? syncRoot : '', snapshot.folder);
  const placed = put(
    put(config, 'bundle.git.bundle_root_path', rootPath),
    'bundle.git.actual_branch',
    git.branch ?? '',
  );
  return Object.entries(found).reduce(
    (next, [field, text]) => putIfBlank(next, `bundle.git.${field}`, text ?? ''),
    placed,
  );
}

export function checkBranch(config: Value, context: Context): void {
  const [wanted, actual] = [textAt(config, 'bundle.git.branch'), textAt(config, 'bundle.git.actual_branch')];
  if (!wanted || !actual || wanted === actual || isOn(config, 'bundle.force')) return;
  const summary = `this target deploys only from the git branch "${wanted}", and this is "${actual}"`;
  reportBlocker(
    context,
    placeAt(config, 'bundle.git.branch'),
    summary,
    'Deploy from that branch, or change git.branch in the target.',
  );
}
