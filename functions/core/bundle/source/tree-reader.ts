import { toText } from '../../bytes.ts';
import { memoised } from '../../concurrency.ts';
import { Refusal } from '../../errors.ts';
import { LIMITS } from '../limits.ts';
import { literalName, nameTest } from '../paths/glob.ts';
import { byText, childPath, leavesTree, nameOf, parentOf, relativeTo, treePath } from '../paths/tree-path.ts';
import type { SourceFile, SourceTree, TreeEntry } from '../types.ts';

/** A symlink that cannot be followed: a mistake in the bundle, unlike a failure of the tree itself. */
export class BadSymlink extends Refusal {}

export interface Found {
  readonly path: string;
  /** `path` with its symlinks followed. */
  readonly realPath: string;
  readonly type: Exclude<TreeEntry['type'], 'symlink'>;
}

/** A tree with symlinks followed, as long as they stay inside it. Each folder is listed once. */
export class TreeReader {
  constructor(readonly tree: SourceTree) {}

  /** In order of name. `realPath` holds no symlink. */
  readonly entries = memoised(async (realPath): Promise<ReadonlyMap<string, TreeEntry['type']>> => {
    const sorted = ((await this.tree.list(realPath)) ?? []).toSorted((a, b) => byText(a.name, b.name));
    return new Map(sorted.map(({ name, type }) => [name, type]));
  });

  async find(path: string, followed = { links: 0 }): Promise<Found | undefined> {
    if (path === '') return { path, realPath: path, type: 'folder' };
    const parent = leavesTree(path) ? undefined : await this.find(parentOf(path), followed);
    if (parent?.type !== 'folder') return undefined;
    const realPath = childPath(parent.realPath, nameOf(path));
    const type = (await this.entries(parent.realPath)).get(nameOf(path));
    if (type !== 'symlink') return type && { path, realPath, type };
    if (++followed.links > LIMITS.symlinkChain) {
      throw new BadSymlink(`the symlink ${realPath} leads in a circle`, 'Point it at a file or folder.');
    }
    const target = await this.find(await this.#targetOf(realPath), followed);
    return target && { ...target, path };
  }

  /** A `*` stays within one folder, and so does `**`. */
  async glob(pattern: string): Promise<Found[]> {
    let paths = [''];
    for (const segment of pattern.split('/')) {
      const name = literalName(segment);
      const test = nameTest(segment);
      const next: string[][] = [];
      for (const path of paths) {
        const names = name === undefined ? (await this.#namesIn(path)).filter(test) : [name];
        next.push(names.map((match) => childPath(path, match)));
      }
      paths = next.flat();
    }
    const found: (Found | undefined)[] = [];
    for (const path of paths) found.push(await this.find(path));
    return found.filter((match) => match !== undefined);
  }

  async describe({ path, realPath }: Found): Promise<SourceFile> {
    const { blob, size, executable } = await this.tree.stat(realPath);
    return { path, blob, size, ...(executable && { executable }) };
  }

  async #namesIn(path: string): Promise<string[]> {
    const folder = await this.find(path);
    return folder?.type === 'folder' ? [...(await this.entries(folder.realPath)).keys()] : [];
  }

  async #targetOf(link: string): Promise<string> {
    const text = toText(await this.tree.read(link));
    const { root } = this.tree;
    const onDisk = root === undefined ? '..' : treePath(relativeTo(treePath(root), treePath(text)));
    const target = text.startsWith('/') ? onDisk : treePath(parentOf(link), text);
    if (!leavesTree(target) && !target.split('/').includes('.git')) return target;
    throw new BadSymlink(
      `the symlink ${link} points outside the git repository`,
      'Put what it points to in the repository, and link to it with a relative path.',
    );
  }
}
