import { dirname } from 'node:path/posix';
import type { Context } from '../pass.ts';
import { put, rewrite, withItems } from '../value/edit.ts';
import { get, itemsOf, textAt, textOf, type Value } from '../value/value.ts';
import { escapeGlob, isGlob } from './glob.ts';
import { isLocalPath, relativeTo, treePath } from './tree-path.ts';

/** A pipeline's `notebook.path` or `file.path` may be a glob, which stands for one library per file. */
export function expandPipelineGlobs(config: Value, { files, snapshot }: Context): Value {
  function expand(library: Value): Value[] {
    const field = textAt(library, 'notebook.path') ? 'notebook.path' : 'file.path';
    const pattern = get(library, field);
    if (!pattern || !isGlob(textOf(pattern)) || !isLocalPath(textOf(pattern))) return [library];
    const base = treePath(snapshot.folder, dirname(pattern.at.file));
    const matches = files.glob(treePath(escapeGlob(base), textOf(pattern)));
    return matches.length > 0 ? matches.map((path) => put(library, field, `./${relativeTo(base, path)}`)) : [library];
  }
  return rewrite(config, 'resources.pipelines.*.libraries', (libraries) =>
    libraries.kind === 'list' ? withItems(libraries, itemsOf(libraries).flatMap(expand)) : libraries,
  );
}
