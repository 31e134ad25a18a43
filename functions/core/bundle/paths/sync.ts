import type { Context } from '../pass.ts';
import type { SourceFile } from '../types.ts';
import { put, rewrite, withText } from '../value/edit.ts';
import { get, itemsOf, placeAt, textOf, type Value } from '../value/value.ts';
import { patternTest } from './patterns.ts';
import { rebasePattern } from './sync-patterns.ts';
import { commonRoot, isWithin, leavesTree, pathFrom, relativeTo, treePath } from './tree-path.ts';

/** It follows from `sync.paths` as they are written, before any variable in them is filled in. */
export function syncRootOf(config: Value, folder: string): string {
  const paths = itemsOf(get(config, 'sync.paths')).map((path) => pathFrom(folder, path.at, textOf(path)));
  return commonRoot(
    folder,
    paths.filter((path) => !leavesTree(path)),
  );
}

/** Makes `sync.paths`, `include` and `exclude` relative to the sync root. */
export function rebaseSync(config: Value, { snapshot: { folder }, syncRoot, report }: Context): Value {
  const rebased = rewrite(config, 'sync.include|exclude.*', (pattern) =>
    withText(pattern, rebasePattern(textOf(pattern), pattern.at, folder, syncRoot)),
  );
  if (!get(config, 'sync.paths')) return put(rebased, 'sync.paths', [relativeTo(syncRoot, folder)]);
  return rewrite(rebased, 'sync.paths.*', (entry) => {
    const path = pathFrom(folder, entry.at, textOf(entry));
    if (isWithin(syncRoot, path)) return withText(entry, relativeTo(syncRoot, path));
    return leavesTree(path)
      ? report.error(
          entry.at,
          `the sync path ${textOf(entry)} leaves the git repository`,
          'Move the files into the repository.',
        )
      : report.error(
          entry.at,
          `the sync path ${textOf(entry)} leaves the sync root through a variable`,
          'Write the "../" outside the variable.',
        );
  });
}

/** `sync.paths` without what git ignores, plus `sync.include`, minus `sync.exclude`. */
export function filesToSync(config: Value, { snapshot, syncRoot, files, report }: Context): SourceFile[] {
  const entries = (field: string): readonly Value[] => itemsOf(get(config, ['sync', field]));
  const candidates = snapshot.files
    .filter(({ path, skipped }) => skipped !== 'symlink' && isWithin(syncRoot, path))
    .map((file) => ({ ...file, path: relativeTo(syncRoot, file.path) }));

  for (const entry of entries('paths')) {
    const path = treePath(syncRoot, textOf(entry));
    if (files.isFolder(path) || files.file(path) || path.includes('${')) continue;
    report.error(
      entry.at,
      `the sync path ${textOf(entry)} does not exist`,
      'Correct or remove it. Globs belong under sync.include.',
    );
  }
  for (const [field, otherwise] of [
    ['include', 'Correct or remove it.'],
    ['exclude', 'Check it, unless .gitignore hides those files already.'],
  ] as const) {
    for (const entry of entries(field)) {
      const test = patternTest([textOf(entry).replace(/^!/, '')]);
      if (candidates.some(({ path }) => test(path))) continue;
      report.warn(entry.at, `the pattern ${textOf(entry)} in sync.${field} matches no file`, otherwise);
    }
  }

  const folders = entries('paths').map((entry) => treePath(textOf(entry)));
  const isIncluded = patternTest(entries('include').map(textOf));
  const isExcluded = patternTest(entries('exclude').map(textOf));
  const synced = candidates
    .filter(({ path, skipped }) => (!skipped && folders.some((folder) => isWithin(folder, path))) || isIncluded(path))
    .filter(({ path }) => !isExcluded(path));
  if (synced.length === 0 && folders.length > 0 && !report.failed) {
    report.warn(placeAt(config, 'sync.exclude'), 'there are no files to sync', 'Check .gitignore and sync.exclude.');
  }
  return synced.map(({ skipped: _, ...file }) => file);
}
