import { execFile } from 'node:child_process';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { gitEnvironment } from '../../../infra/local/forge/bare-git.ts';

/** A developer's clone. Every call is asynchronous, as the remote may be served by this very process. */
export async function workTree(directory: string, remote: string) {
  const env = { ...gitEnvironment(), GIT_TERMINAL_PROMPT: '0', NO_PROXY: '127.0.0.1', no_proxy: '127.0.0.1' };
  const git = async (...args: string[]) =>
    (await promisify(execFile)('git', args, { cwd: directory, env })).stdout.trim();
  await mkdir(directory, { recursive: true });
  await git('init', '--initial-branch=main');
  await git('remote', 'add', 'origin', remote);

  /** Commits the changes on the current branch; null deletes. */
  async function commit(files: Record<string, string | Uint8Array | null>) {
    for (const [path, content] of Object.entries(files)) {
      await mkdir(dirname(join(directory, path)), { recursive: true });
      await (content === null ? rm(join(directory, path)) : writeFile(join(directory, path), content));
    }
    await git('add', '--all');
    await git('commit', '--allow-empty', '--quiet', '--message', 'Change files');
    return git('rev-parse', 'HEAD');
  }

  return { directory, git, commit, push: (...refs: string[]) => git('push', '--force', 'origin', ...refs) };
}
