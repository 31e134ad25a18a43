import type { Context } from '../pass.ts';
import type { LocalLibrary } from '../types.ts';
import { select } from '../value/edit.ts';
import { get, textAt, textOf, type Value } from '../value/value.ts';
import { readDependency } from './dependencies.ts';
import { PATH_FIELDS } from './path-fields.ts';
import { isLocalPath, leavesTree, treePath } from './tree-path.ts';

const UPLOADED_ARTIFACT = /^\$\{artifacts\.([^.]+)\.files\[(\d+)\]\.remote_path\}$/;

/** The fields that name a wheel, JAR or archive in the repository. Paths must have been translated. */
export function localLibraries(config: Value, { syncRoot, files, report }: Context): LocalLibrary[] {
  return [...PATH_FIELDS].flatMap(([type, fields]) =>
    fields.flatMap(([pattern, kind]) => {
      if (kind !== 'library' && kind !== 'dependency' && kind !== 'archive') return [];
      return select(config, `resources.${type}.*.${pattern}`).flatMap(
        ([value, [, , name, ...field]]): LocalLibrary[] => {
          const [text, place] = [textOf(value), { type, name: `${name}`, field, at: value.at }];
          const [, artifact, index] = UPLOADED_ARTIFACT.exec(text) ?? [];
          const source = artifact && textAt(get(config, ['artifacts', artifact, 'files', Number(index)]), 'source');
          if (source) return [{ ...place, pattern: files.fromAbsolute(source), extras: '' }];

          const local =
            kind === 'dependency' ? readDependency(text) : isLocalPath(text) ? { path: text, extras: '' } : undefined;
          if (!local || 'flag' in local) return [];
          const path = treePath(syncRoot, local.path);
          if (kind === 'archive' && files.isFolder(path)) {
            const hint =
              'Build an archive of it under "artifacts" and name that, or name a path in the workspace or a volume.';
            return (
              report.error(value.at, `code_source_path ${text} is a folder, which Brickwright does not pack`, hint) ??
              []
            );
          }
          if (!leavesTree(path)) return [{ ...place, pattern: path, extras: local.extras }];
          return report.failed
            ? []
            : (report.error(value.at, `${text} is outside the git repository`, 'Move it into the repository.') ?? []);
        },
      );
    }),
  );
}
