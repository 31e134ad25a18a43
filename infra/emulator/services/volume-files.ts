import { posix } from 'node:path';
import type { JsonObject } from '../../../functions/core/json.ts';
import { alreadyExists, badRequest, invalid, notFound } from '../api-error.ts';
import { argument, type Call, type Routes } from '../call.ts';
import { page } from '../paging.ts';
import type { Row } from '../table.ts';
import { VOLUMES, volumePath } from './namespace.ts';
import { children, contentOf, encodeContent, isFolder, nodeDoc, VOLUME_NODES } from './workspace-tree.ts';

interface Place {
  readonly path: string;
  /** The volume's own folder, which is there for as long as the volume is. */
  readonly root: string;
}

function placeOf({ world, id }: Call): Place {
  const [, names, rest = ''] = /^\/Volumes\/([^/]+\/[^/]+\/[^/]+)(\/.*)?$/s.exec(posix.resolve('/', id)) ?? [];
  if (!names) throw invalid(`The path ${id} is not of the form /Volumes/catalog/schema/volume/path.`);
  const volume = names.replaceAll('/', '.').toLowerCase();
  world.requireParent(VOLUMES, volume);
  return { path: volumePath(volume) + rest, root: volumePath(volume) };
}

function makeFolder(call: Call, { path, root }: Place): void {
  const nodes = call.world.table(VOLUME_NODES);
  if (path === root || isFolder(nodes.find(path))) return;
  if (nodes.find(path)) throw alreadyExists(`The path ${path} is a file.`, 409, 'ALREADY_EXISTS');
  makeFolder(call, { path: posix.dirname(path), root });
  nodes.add(path, call.user, nodeDoc(call.world, 'DIRECTORY'));
}

function fileOf(call: Call): Row {
  const file = call.world.table(VOLUME_NODES).get(placeOf(call).path);
  if (isFolder(file)) throw notFound(`The path ${file.id} is not a file.`, 'NOT_FOUND');
  return file;
}

function entriesOf(call: Call): Row[] {
  const { path, root } = placeOf(call);
  const nodes = call.world.table(VOLUME_NODES);
  if (path !== root && !isFolder(nodes.get(path))) throw notFound(`The path ${path} is not a directory.`, 'NOT_FOUND');
  return children(nodes, path);
}

/** Unlike the workspace's upload, it makes the folders above, and overwrites unless told not to. */
function upload(call: Call): void {
  const { world, user, bytes } = call;
  const { path, root } = placeOf(call);
  const existing = world.table(VOLUME_NODES).find(path);
  if (path === root || isFolder(existing) || (existing && argument(call, 'overwrite') === 'false')) {
    throw alreadyExists(`The path ${path} already exists.`, 409, 'ALREADY_EXISTS');
  }
  makeFolder(call, { path: posix.dirname(path), root });
  world.table(VOLUME_NODES).add(path, user, { ...nodeDoc(world, 'FILE'), size: bytes.length }, encodeContent(bytes));
}

function list(call: Call): JsonObject {
  const entries = entriesOf(call).map((node) => ({
    path: isFolder(node) ? `${node.id}/` : node.id,
    name: posix.basename(node.id),
    is_directory: isFolder(node),
    file_size: node.doc.size,
    last_modified: node.doc.modified_at,
  }));
  return page(call, entries, { key: 'contents', size: 1000 });
}

function removeFolder(call: Call): void {
  const { path } = placeOf(call);
  if (entriesOf(call).length > 0) throw badRequest(`The directory ${path} is not empty.`);
  call.world.table(VOLUME_NODES).remove(path);
}

export const volumeFileRoutes: Routes = {
  'PUT /api/2.0/fs/files/{path*}': upload,
  'GET /api/2.0/fs/files/{path*}': (call) => contentOf(fileOf(call)),
  'HEAD /api/2.0/fs/files/{path*}': (call) => contentOf(fileOf(call)),
  'DELETE /api/2.0/fs/files/{path*}': (call) => call.world.table(VOLUME_NODES).remove(fileOf(call).id),
  'PUT /api/2.0/fs/directories/{path*}': (call) => makeFolder(call, placeOf(call)),
  'GET /api/2.0/fs/directories/{path*}': list,
  'HEAD /api/2.0/fs/directories/{path*}': (call) => void entriesOf(call),
  'DELETE /api/2.0/fs/directories/{path*}': removeFolder,
};
