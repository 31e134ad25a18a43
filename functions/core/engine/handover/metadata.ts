import type { ResolvedBundle } from '../../bundle/types.ts';
import { valueAt } from '../../field-path.ts';
import type { JsonObject } from '../../json.ts';

const LISTED_TYPES = ['jobs', 'pipelines', 'dashboards'];

/** The `config` of metadata.json, from which the workspace links a resource to its source. Ids join it at the end. */
export function metadataOf({ name, target, mode, git, paths, resources, printable }: ResolvedBundle): JsonObject {
  const listed = (type: string): JsonObject =>
    Object.fromEntries(
      resources
        .filter((resource) => resource.type === type)
        .map(({ name: key, at }) => [
          key,
          { relative_path: at.file, file_path: valueAt(printable, ['resources', type, key, 'file_path']) },
        ]),
    );
  const bundle_root_path = valueAt(printable, ['bundle', 'git', 'bundle_root_path']);
  return {
    bundle: {
      name,
      target,
      mode,
      git: { branch: git.branch, origin_url: git.originUrl, commit: git.commit, bundle_root_path },
    },
    workspace: { file_path: paths.files },
    resources: Object.fromEntries(LISTED_TYPES.map((type) => [type, listed(type)])),
    presets: { source_linked_deployment: false },
  };
}
