import { setTimeout as sleep } from 'node:timers/promises';
import { delayAfter, isLasting } from '../../../functions/core/engine/setbacks.ts';
import type { WorkspaceServices } from '../../../functions/core/engine/workspace.ts';
import { messageOf } from '../../../functions/core/errors.ts';
import { tell } from '../output.ts';
import type { LocalDeployment } from './deployment.ts';

const MOST_TRIES = 5;

/** For the commands that only read. Unlike a function, a command may sleep while a workspace is away. */
export async function patiently<T>(
  local: LocalDeployment,
  read: (services: WorkspaceServices) => Promise<T>,
): Promise<T> {
  for (let tries = 1; ; tries += 1) {
    const services = local.services();
    try {
      return await read(services);
    } catch (error) {
      if (isLasting(error) || tries === MOST_TRIES) throw error;
      tell(`trying again after: ${messageOf(error)}`);
      await sleep(delayAfter(error, tries - 1, services.random));
    }
  }
}
