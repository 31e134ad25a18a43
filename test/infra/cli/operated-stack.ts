import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { type LocalStackOptions, startLocalStack } from '../../../infra/local/stack.ts';
import { workTree } from '../../adapters/forges/work-tree.ts';
import { commandLine, namesIn } from '../../support/command.ts';
import { skippingClock } from '../../support/skipping-clock.ts';

/** A local stack, a clone that pushes to it, and the command pointed at it. */
export async function operatedStack(options: LocalStackOptions = {}) {
  const skipTime = skippingClock();
  const stack = await startLocalStack({ skipTime, ...options });
  onTestFinished(() => stack.close());
  const line = commandLine({ BRICKWRIGHT_LOCAL: stack.endpoint });
  const clone = await workTree(join(line.folder, 'clone'), stack.forge.gitUrl());

  /** Waits for what is due within `horizonMs`. */
  async function push(files: Record<string, string>, horizonMs?: number) {
    const commit = await clone.commit(files);
    await clone.push('HEAD:refs/heads/main');
    await stack.idle(horizonMs);
    return commit;
  }
  const names = () => namesIn(stack.workspace);
  return { ...line, stack, skipTime, push, names };
}
