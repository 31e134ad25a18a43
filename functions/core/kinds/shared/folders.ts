import type { FieldRule } from '../../diff/types.ts';
import { asText, type Json } from '../../json.ts';
import { makeFolder, statusOf } from '../../workspace/files.ts';
import type { Subject } from '../kind.ts';

/** A workspace path as the workspace reports it: without `/Workspace`, and without slashes to spare. */
export const plainPath = (path: string): string =>
  path
    .replace(/\/+/g, '/')
    .replace(/^\/Workspace(?=\/|$)/, '')
    .replace(/\/$/, '');

export const WORKSPACE_PATH: FieldRule = {
  canonical: plainPath,
  because: 'the workspace reports paths without "/Workspace"',
};

/** An answer that does not name the folder rules nothing out: missing our own create would make a duplicate. */
export const mayBeIn = (wanted: Json | undefined, reported: Json | undefined): boolean =>
  !wanted || !reported || plainPath(asText(wanted)) === plainPath(asText(reported));

/** Makes the `parent_path` if that is missing, which a create would not do by itself. */
export async function ensureParent({ api, config }: Subject): Promise<void> {
  const folder = asText(config.parent_path);
  if (folder && !(await statusOf(api, folder))) await makeFolder(api, folder);
}
