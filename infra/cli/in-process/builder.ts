import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Builder } from '../../../functions/core/ports.ts';
import { type ChildBuild, startChildBuild } from '../../local/child-builds.ts';

/** Builds in child processes, which reach the store at `folder` through `file:` links. None outlives this process. */
export function folderBuilder(folder: string): Builder {
  const builds = new Map<string, ChildBuild>();
  return {
    link: async (key) => pathToFileURL(join(folder, key)).href,
    async start({ id, ticket }) {
      if (!builds.has(id)) builds.set(id, startChildBuild(ticket));
      return id;
    },
    find: async (id) => (builds.has(id) ? id : undefined),
    endingOf: async (job) =>
      builds.has(job) ? builds.get(job)?.ending?.detail : 'the command that started it is gone',
    stop: async (job) => builds.get(job)?.stop(),
  };
}
