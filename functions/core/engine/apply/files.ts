import { mapLimited } from '../../concurrency.ts';
import type { Store } from '../../ports.ts';
import { isUnanswered } from '../../workspace/errors.ts';
import { folderPermissionsPath, makeFolder, remove, removeIfEmpty, upload } from '../../workspace/files.ts';
import { loadBlob } from '../records/blob.ts';
import { type FilesChange, STAGE } from '../records/plan.ts';
import { storedName } from '../records/state.ts';
import { DONE, type Step, type StepResult, untilQuiet } from './step.ts';

const FILES_AT_ONCE = 10;

export async function stepFiles(step: Step, change: FilesChange, store: Store): Promise<StepResult> {
  const { api, record, clock } = step;
  switch (change.work) {
    case 'upload':
      // An upload makes its own folder if it must, so this only saves calls.
      if (record.value.step === 0) await mapLimited(change.folders, FILES_AT_ONCE, (folder) => makeFolder(api, folder));
      await eachFile(step, change.files, async ({ path, blob }) => upload(api, path, await loadBlob(store, blob)));
      return DONE;
    case 'remove': {
      await eachFile(step, change.files, (file) => remove(api, storedName(file)));
      for (const folder of change.folders) await removeIfEmpty(api, folder);
      // What is cleared away is uploaded anew next, and a late removal would take the new file.
      const isCleared = change.stage === STAGE.clear;
      return (isCleared && untilQuiet(step, clock.now(), 'a removal got no answer, and may still land')) || DONE;
    }
    case 'share':
      for (const folder of change.folders) {
        await makeFolder(api, folder);
        const path = await folderPermissionsPath(api, folder);
        if (!path) return { outcome: 'failed', reason: `${folder} cannot be seen, though it was just made` };
        await api.put(path, { access_control_list: change.access });
      }
      return DONE;
  }
}

/** Notes each file that is through, so that the next step takes only the rest. One lost call stops no other. */
async function eachFile<File>(
  { record }: Step,
  files: readonly File[],
  send: (file: File) => Promise<void>,
): Promise<void> {
  const through = new Set(record.value.through);
  const left = [...files.entries()].filter(([position]) => !through.has(position));
  const unanswered: unknown[] = [];
  try {
    await mapLimited(left, FILES_AT_ONCE, async ([position, file]) => {
      try {
        await send(file);
        through.add(position);
      } catch (error) {
        if (!isUnanswered(error) || unanswered.push(error) > files.length / 2) throw error;
      }
    });
  } finally {
    // Progress earns a fresh budget, and there are only so many files.
    if (through.size > files.length - left.length) record.note({ through: [...through], waits: {} });
  }
  if (unanswered.length > 0) throw unanswered[0];
}
