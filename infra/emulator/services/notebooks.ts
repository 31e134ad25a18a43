import { posix } from 'node:path';
import { member } from '../../../functions/core/json.ts';
import { invalid } from '../api-error.ts';
import { objectIn } from '../documents.ts';

export interface Notebook {
  readonly path: string;
  readonly language: string;
}

const SOURCES: Readonly<Record<string, { readonly language: string; readonly comment: string }>> = {
  '.py': { language: 'PYTHON', comment: '#' },
  '.r': { language: 'R', comment: '#' },
  '.scala': { language: 'SCALA', comment: '//' },
  '.sql': { language: 'SQL', comment: '--' },
};

function isJupyter(bytes: Uint8Array): boolean {
  const { cells, metadata, nbformat } = objectIn(Buffer.from(bytes).toString()) ?? {};
  return cells !== undefined && metadata !== undefined && Number(nbformat) >= 4;
}

/** What an upload becomes if the server takes it for a notebook. */
export function detectNotebook(path: string, bytes: Uint8Array): Notebook | undefined {
  const extension = posix.extname(path).toLowerCase();
  const bare = path.slice(0, path.length - extension.length);
  if (extension === '.ipynb') {
    if (!isJupyter(bytes)) throw invalid(`${path} is not a valid Jupyter notebook.`);
    return { path: bare.endsWith('.designer') ? path : bare, language: 'PYTHON' };
  }
  const source = member(SOURCES, extension);
  const [firstLine] = Buffer.from(bytes.subarray(0, 64)).toString().split(/\r?\n/);
  if (!source || firstLine !== `${source.comment} Databricks notebook source`) return undefined;
  return { path: bare, language: source.language };
}
