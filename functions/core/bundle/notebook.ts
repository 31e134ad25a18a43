import { extname } from 'node:path/posix';
import { toText } from '../bytes.ts';
import { Refusal } from '../errors.ts';
import { isObject } from '../json.ts';

const COMMENT_MARKS = new Map([
  ['.py', '#'],
  ['.r', '#'],
  ['.scala', '//'],
  ['.sql', '--'],
]);
const JUPYTER = '.ipynb';
const OLDEST_JUPYTER_FORMAT = 4;

export const NOTEBOOK_EXTENSIONS: readonly string[] = [...COMMENT_MARKS.keys(), JUPYTER];

const extensionOf = (path: string): string => extname(path).toLowerCase();

/** Whether the file's content needs a look. */
export const mayBeNotebook = (path: string): boolean => NOTEBOOK_EXTENSIONS.includes(extensionOf(path));

/** The first line that makes a source file a notebook. */
export function notebookHeader(path: string): string | undefined {
  const mark = COMMENT_MARKS.get(extensionOf(path));
  return mark && `${mark} Databricks notebook source`;
}

export function isNotebook(path: string, content: Uint8Array): boolean {
  if (extensionOf(path) !== JUPYTER) {
    return toText(content.subarray(0, 32)).split(/\r?\n|\r$/)[0] === notebookHeader(path);
  }
  const flaw = jupyterFlaw(toText(content));
  if (!flaw) return true;
  throw new Refusal(
    `${path} is not a Jupyter notebook: ${flaw}`,
    'Save it again from Jupyter or Databricks, or remove it.',
  );
}

/** The workspace stores a notebook without its extension, unless it comes from Lakeflow Designer. */
export const notebookName = (path: string): string =>
  path.endsWith('.designer.ipynb') ? path : path.slice(0, path.length - extname(path).length);

function jupyterFlaw(text: string): string | undefined {
  let notebook: unknown;
  try {
    notebook = JSON.parse(text);
  } catch {
    return text.startsWith('\uFEFF') ? 'it starts with a byte order mark' : 'it is not valid JSON';
  }
  if (!isObject(notebook) || !Array.isArray(notebook.cells) || !isObject(notebook.metadata)) {
    return 'it lacks "cells" or "metadata"';
  }
  return Number(notebook.nbformat) >= OLDEST_JUPYTER_FORMAT
    ? undefined
    : `"nbformat" is below ${OLDEST_JUPYTER_FORMAT}`;
}
