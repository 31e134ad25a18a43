import { asObject, asText, type JsonObject, parseJson, stringifyJson } from '../../functions/core/json.ts';
import type { Emulator } from '../../infra/emulator/emulator.ts';
import { ROOT } from '../support/bundles.ts';
import { configOf, type Design, resourceOf, taskFor } from './design.ts';
import { LOCK, removeFile, writeFile } from './sight.ts';

const STATE = `${ROOT}/state`;
const JOBS = '/api/2.2/jobs';
const DEPLOYMENT = { kind: 'BUNDLE', metadata_file_path: `${STATE}/metadata.json` };

/** Takes `deploy.lock` as the Databricks CLI does, and says whether it was free. */
export function lockAsCli(workspace: Emulator, id: string) {
  const lock = { ID: id, AcquisitionTime: '2026-01-05T09:00:00Z', IsForced: false, User: 'ann' };
  return writeFile(workspace, LOCK, stringifyJson(lock), false);
}

export function unlockAsCli(workspace: Emulator, id: string) {
  if (workspace.files().get(LOCK)?.content.includes(id)) removeFile(workspace, LOCK);
}

/** The CLI does this before it locks, so what it goes on may be out of date. */
export const readAsCli = (workspace: Emulator) => workspace.files().get(`${STATE}/resources.json`)?.content ?? '';

/**
 * A small model of a CLI deploy, limited to a bundle's jobs. It knows only what `resources.json` says: it creates
 * what that lacks, updates and deletes what it lists, and writes it back with the next serial.
 */
export function deployAsCli(workspace: Emulator, design: Design, text = readAsCli(workspace)) {
  const file = text ? asObject(parseJson(text)) : { lineage: 'begun-by-the-cli', serial: 0 };
  const state: Record<string, JsonObject> = { ...(file.state as object) };
  const live = new Set(workspace.inventory().map(({ id }) => id));
  const liveId = (key: string) => [asText(state[key]?.__id__)].find((id) => live.has(id));
  const forget = (key: string) => {
    delete state[key];
    delete state[`${key}.permissions`];
  };

  const jobs = design.resources.filter(({ type }) => type === 'jobs');
  for (const key of Object.keys(state).filter((each) => /^resources\.jobs\.[^.]+$/.test(each))) {
    if (jobs.some((job) => key === `resources.jobs.${job.key}`)) continue;
    const id = liveId(key);
    if (id) workspace.call('POST', `${JOBS}/delete`, { job_id: BigInt(id) });
    forget(key);
  }
  for (const job of jobs) {
    const key = `resources.jobs.${job.key}`;
    const used = resourceOf(design, job.uses);
    const usedId = used && liveId(`resources.${used.type}.${used.key}`);
    const tasks = used && usedId ? [taskFor(used.type, used.type === 'jobs' ? BigInt(usedId) : usedId)] : undefined;
    const settings = { ...configOf(design, job), tasks, deployment: DEPLOYMENT };
    let id = liveId(key);
    if (id) workspace.call('POST', `${JOBS}/reset`, { job_id: BigInt(id), new_settings: settings });
    else {
      forget(key);
      id = asText(workspace.call('POST', `${JOBS}/create`, settings).job_id);
      live.add(id);
    }
    state[key] = { __id__: id, state: settings };
  }
  const next = {
    state_version: 2,
    cli_version: '1.0.0',
    lineage: file.lineage,
    serial: Number(file.serial) + 1,
    state,
  };
  writeFile(workspace, `${STATE}/resources.json`, stringifyJson(next));
}
