import { isLocalPath } from './tree-path.ts';

export interface LocalDependency {
  /** `-r` or `-e`, for a file or folder that pip reads from the workspace. Without one it is a library to upload. */
  readonly flag?: string;
  readonly path: string;
  /** Such as `[train]`, or empty. */
  readonly extras: string;
}

const PIP_OPTION = /(^|\s)--?[a-z\d][a-z\d-]*([\s=]|$)/i;
const REQUIREMENT = /^[\w-][\w.-]*\s*(\[[^\]]*\]\s*)?($|[=!<>~;@(])/;
const ARCHIVE = /\.(whl|jar|zip|egg|tgz|tar\.gz)$/i;

/** What a line of `dependencies` names in the repository, or `undefined` for a package, a URL or a pip option. */
export function readDependency(line: string): LocalDependency | undefined {
  const flag = /^-[re](?= )/.exec(line)?.[0];
  const text = line.slice(flag?.length).trim();
  if (!isLocalPath(text.replace(/^["']/, ''))) return undefined;
  if (flag) return { flag, path: text, extras: '' };
  const extras = /(?<=\.whl)\[[^\]]*\]$/i.exec(text)?.[0] ?? '';
  const path = text.slice(0, text.length - extras.length);
  const isPackage = REQUIREMENT.test(path) && (!ARCHIVE.test(path) || path.includes('@'));
  return path.startsWith('.') || !(isPackage || PIP_OPTION.test(path)) ? { path, extras } : undefined;
}
