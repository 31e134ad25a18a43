import { posix } from 'node:path';
import { asText, type JsonObject } from '../../../functions/core/json.ts';
import { ApiError, alreadyExists, invalid } from '../api-error.ts';
import { argument, type Call, flag, type Routes, required } from '../call.ts';
import { unlessEmpty } from '../paging.ts';
import type { Row } from '../table.ts';
import { trashDashboard } from './dashboards.ts';
import { detectNotebook, type Notebook } from './notebooks.ts';
import {
  children,
  contentOf,
  descendants,
  encodeContent,
  isFolder,
  makeFolders,
  nodeDoc,
  requireFolder,
  tree,
  treePath,
} from './workspace-tree.ts';

const MAX_JSON_CONTENT = 10 * 1024 * 1024;

const nodeOf = (call: Call): Row => tree(call.world).get(treePath(required(call, 'path')));

/** Paths come back with `/Workspace` only if they were asked for with exactly that prefix. */
const describe = (call: Call, node: Row): JsonObject => ({
  ...node.doc,
  path: /^\/Workspace(\/|$)/.test(argument(call, 'path')) ? posix.resolve(`/Workspace${node.id}`) : node.id,
});

function store(call: Call, sentPath: string, bytes: Uint8Array, notebook: Notebook | undefined): void {
  const { world, user } = call;
  const path = notebook?.path ?? sentPath;
  const type = notebook ? 'NOTEBOOK' : 'FILE';
  requireFolder(world, posix.dirname(path));
  const existing = tree(world).find(path);
  if (existing && !flag(call, 'overwrite')) {
    throw notebook ? alreadyExists(`Path (${path}) already exists.`, 400) : alreadyExists(`${path} already exists.`);
  }
  if (existing && existing.doc.object_type !== type) {
    throw invalid(`Cannot overwrite the asset at ${path} due to type mismatch (asked: ${type}).`);
  }
  const details = notebook ? { language: notebook.language } : { size: bytes.length };
  const doc = { ...(existing?.doc ?? nodeDoc(world, type)), ...details, modified_at: world.now };
  tree(world).add(path, existing?.creator ?? user, doc, { ...existing?.hidden, ...encodeContent(bytes) });
}

function importFile(call: Call): void {
  const path = treePath(`/${call.id}`);
  store(call, path, call.bytes, detectNotebook(path, call.bytes));
}

/** The official clients upload as a form, which carries the same fields as the JSON body. */
function formFields({ headers, bytes }: Call): JsonObject | undefined {
  const boundary = /^multipart\/.*boundary="?([^";]+)/.exec(headers['content-type'] ?? '')?.[1];
  if (!boundary) return undefined;
  const parts = Buffer.from(bytes).toString('latin1').split(`--${boundary}`);
  return Object.fromEntries(
    parts.flatMap((part) => {
      const [, name, value = ''] = /\bname="([^"]+)".*?\r\n\r\n(.*)\r\n$/s.exec(part) ?? [];
      return name ? [[name, Buffer.from(value, 'latin1').toString(name === 'content' ? 'base64' : 'utf8')]] : [];
    }),
  );
}

function importContent(sent: Call): void {
  const form = formFields(sent);
  const call = { ...sent, body: form ?? sent.body };
  const path = treePath(required(call, 'path'));
  const content = asText(call.body.content);
  if (!form && content.length > MAX_JSON_CONTENT) throw tooLarge();
  const bytes = Buffer.from(content, 'base64');
  const format = argument(call, 'format') || 'SOURCE';
  if (format === 'RAW') store(call, path, bytes, undefined);
  else if (format === 'AUTO') store(call, path, bytes, detectNotebook(path, bytes));
  else store(call, path, bytes, { path, language: format === 'SOURCE' ? required(call, 'language') : 'PYTHON' });
}

const tooLarge = (): ApiError => new ApiError(400, 'MAX_NOTEBOOK_SIZE_EXCEEDED', 'The content exceeds 10 MB.');

/** The start of an empty zip archive: exporting a folder is not an error. */
const EMPTY_ARCHIVE = Buffer.from(`PK\x05\x06${'\0'.repeat(18)}`, 'latin1');

function exportContent(call: Call): JsonObject | Uint8Array {
  const node = nodeOf(call);
  const bytes = isFolder(node) ? EMPTY_ARCHIVE : contentOf(node);
  if (flag(call, 'direct_download')) return bytes;
  if (bytes.length > MAX_JSON_CONTENT) throw tooLarge();
  return { content: bytes.toString('base64'), file_type: posix.extname(node.id).slice(1) || undefined };
}

function remove(call: Call): void {
  const node = nodeOf(call);
  const nodes = tree(call.world);
  const inside = descendants(nodes, node.id);
  if (/^\/(Users|Shared|Repos)?$/.test(node.id)) {
    throw new ApiError(400, 'DIRECTORY_PROTECTED', `Folder (${node.id}) is protected.`);
  }
  if (inside.length > 0 && !flag(call, 'recursive')) {
    throw new ApiError(400, 'DIRECTORY_NOT_EMPTY', `Folder (${node.id}) is not empty.`);
  }
  for (const { id, doc } of [...inside, node]) {
    if (doc.object_type === 'DASHBOARD') trashDashboard(call.world, asText(doc.resource_id));
    else nodes.remove(id);
  }
}

function list(call: Call): JsonObject {
  const node = nodeOf(call);
  const found = isFolder(node) ? children(tree(call.world), node.id) : [node];
  return { objects: unlessEmpty(found.map((child) => describe(call, child))) };
}

export const workspaceRoutes: Routes = {
  'POST /api/2.0/workspace-files/import-file/{path*}': importFile,
  'GET /api/2.0/workspace-files/{path*}': ({ world, id }) => contentOf(tree(world).get(treePath(`/${id}`))),
  'POST /api/2.0/workspace/import': importContent,
  'GET /api/2.0/workspace/export': exportContent,
  'POST /api/2.0/workspace/mkdirs': (call) => makeFolders(call.world, treePath(required(call, 'path')), call.user),
  'POST /api/2.0/workspace/delete': remove,
  'GET /api/2.0/workspace/get-status': (call) => describe(call, nodeOf(call)),
  'GET /api/2.0/workspace/list': list,
};
