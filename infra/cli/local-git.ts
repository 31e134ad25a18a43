import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { GitDetails } from '../../functions/core/bundle/types.ts';

/** The checkout's commit, branch and origin, as far as git knows them. `undefined` if git is not installed. */
export async function gitDetailsOf(root: string, env: NodeJS.ProcessEnv): Promise<GitDetails | undefined> {
  let isInstalled = true;
  const ask = (...words: readonly string[]): Promise<string | undefined> =>
    promisify(execFile)('git', words, { cwd: root, env: { PATH: process.env.PATH, ...env } }).then(
      ({ stdout }) => stdout.trim() || undefined,
      (error: NodeJS.ErrnoException) => {
        if (error.code === 'ENOENT') isInstalled = false;
        return undefined;
      },
    );
  const [commit, branch, origin] = await Promise.all([
    ask('rev-parse', '--verify', '--quiet', 'HEAD'),
    ask('branch', '--show-current'),
    ask('config', '--get', 'remote.origin.url'),
  ]);
  // CI systems put a token in the URL.
  return isInstalled ? { commit, branch, originUrl: origin?.replace(/^([a-z+]+:\/\/)[^/]*@/i, '$1') } : undefined;
}
