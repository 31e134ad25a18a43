import { captureSnapshot } from '../../../functions/core/bundle/capture.ts';
import { resolveBundle } from '../../../functions/core/bundle/resolve.ts';
import { gitBlobId, toBytes } from '../../../functions/core/bytes.ts';
import { errorsIn, oneLine } from '../../../functions/core/diagnostic.ts';
import { stringifyJson } from '../../../functions/core/json.ts';
import { WorkspaceApi } from '../../../functions/core/workspace/api.ts';
import { WorkspaceError } from '../../../functions/core/workspace/errors.ts';

export const USER = 'jane.doe@example.com';
export const NAMED = 'bundle: {name: shop}\n';
export const NOTEBOOK = '# Databricks notebook source\n';
export const FILES = `/Workspace/Users/${USER}/.bundle/shop/default/files`;

export const symlink = (target) => ({ type: 'symlink', content: target });
export const submodule = { type: 'submodule', content: '' };

/** A commit in memory, from paths to text, bytes, a `symlink` or a `submodule`. `reads` lists the files that were read. */
export function treeOf(files) {
  const contents = new Map();
  const folders = new Map([['', new Map()]]);
  const add = (path, type) => {
    const parent = path.slice(0, Math.max(path.lastIndexOf('/'), 0));
    if (!folders.has(parent)) {
      folders.set(parent, new Map());
      add(parent, 'folder');
    }
    folders.get(parent).set(path.slice(path.lastIndexOf('/') + 1), type);
  };
  for (const [path, file] of Object.entries(files)) {
    const content = file.content ?? file;
    contents.set(path, typeof content === 'string' ? toBytes(content) : content);
    add(path, file.type ?? 'file');
  }
  const blobs = new Map([...contents.values()].map((content) => [gitBlobId(content), content]));
  const reads = [];
  return {
    reads,
    list: async (folder) => folders.get(folder) && [...folders.get(folder)].map(([name, type]) => ({ name, type })),
    stat: async (path) => ({ blob: gitBlobId(contents.get(path)), size: contents.get(path).length }),
    async read(path) {
      reads.push(path);
      return contents.get(path);
    },
    readBlob: async (id) => blobs.get(id),
  };
}

/** Answers by path, with a body or an error to throw. Anything else is missing. */
export function workspaceOf(answers = {}, host = 'https://shop.cloud.databricks.com') {
  const calls = [];
  const api = new WorkspaceApi({
    host,
    async send({ path }) {
      calls.push(path);
      const answer = { '/api/2.0/preview/scim/v2/Me': { userName: USER }, ...answers }[path];
      if (answer instanceof Error) throw answer;
      if (!answer) throw new WorkspaceError('not found', { verdict: 'refused', status: 404 });
      return toBytes(stringifyJson(answer));
    },
  });
  return Object.assign(api, { calls });
}

/** Captures and resolves. `files` may be just the text of databricks.yml, without the bundle's name. */
export async function read(files, { folder = '', ...options } = {}) {
  const tree = treeOf(typeof files === 'string' ? { 'databricks.yml': `${files}\n${NAMED}` } : files);
  const captured = await captureSnapshot(tree, folder, options);
  const { value, diagnostics } = captured.value
    ? await resolveBundle(captured.value, { api: workspaceOf(), readBlob: tree.readBlob, ...options })
    : captured;
  const lines = (severity) => diagnostics.filter((one) => one.severity === severity).map(oneLine);
  return { bundle: value, diagnostics, errors: lines('error'), warnings: lines('warning') };
}

/** As `read`, for a bundle that must be valid. `config` holds each resource's config by its key. */
export async function resolved(files, options) {
  const { bundle, diagnostics, warnings } = await read(files, options);
  if (!bundle) throw new Error(errorsIn(diagnostics).map(oneLine).join('\n'));
  const config = Object.fromEntries(bundle.resources.map(({ name, config }) => [name, config]));
  return { ...bundle, config, warnings, synced: bundle.files.map(({ path }) => path) };
}
