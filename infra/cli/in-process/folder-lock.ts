import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal, systemCodeOf } from '../../../functions/core/errors.ts';

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return systemCodeOf(error) === 'EPERM';
  }
}

/** Keeps a second command off one bundle's local state. A dead process's lock is taken over. Returns the release. */
export function lockFolder(folder: string): () => void {
  const path = join(folder, 'pid');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(path, `${process.pid}`, { flag: 'wx' });
  } catch (error) {
    if (systemCodeOf(error) !== 'EEXIST') throw error;
    const pid = Number(readFileSync(path, 'utf8'));
    if (isAlive(pid)) {
      throw new Refusal(`process ${pid} is deploying this bundle`, `Wait for it, or remove ${path} if it is not.`);
    }
    writeFileSync(path, `${process.pid}`);
  }
  return () => rmSync(path, { force: true });
}
