import type { Builder } from '../../core/ports.ts';
import { lazily } from './clients.ts';
import { required, VARIABLES } from './environment.ts';
import type { Instance } from './instance.ts';

/** Most runs build nothing, so the CodeBuild client and the presigner are loaded by the first one that does. */
export function connectBuilder({ env, account }: Instance): Builder {
  const loaded = lazily(async () =>
    (await import('./on-demand/codebuild.ts')).codeBuilder({
      account,
      project: required(env, VARIABLES.buildProject),
      bucket: required(env, VARIABLES.bucket),
      packageFolder: env.LAMBDA_TASK_ROOT,
    }),
  );
  return {
    link: async (key, use, seconds) => (await loaded()).link(key, use, seconds),
    start: async (launch) => (await loaded()).start(launch),
    find: async (id) => (await loaded()).find(id),
    endingOf: async (job) => (await loaded()).endingOf(job),
    stop: async (job) => (await loaded()).stop(job),
  };
}
