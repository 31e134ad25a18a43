import { createHash } from 'node:crypto';
import { stat, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { messageOf, Refusal } from '../../functions/core/errors.ts';
import { readZip, textOf, withText, writeZip, type ZipEntry } from './zip.ts';

const WHEEL_NAME = /^([^-]+)-([^-+]+)[^-]*((?:-[^-]+){3,4}\.whl)$/;

/**
 * Copies a wheel into `folder` with the time as its local version, so that a cluster which has an earlier one installs
 * it. The time is in nanoseconds, to sort among the versions that the Databricks CLI gives.
 */
export async function withDynamicVersion(
  wheel: string,
  folder: string,
  now: number,
): Promise<{ file: string; name: string }> {
  try {
    const [, project, release, tags] = WHEEL_NAME.exec(basename(wheel)) ?? [];
    if (!project) throw new Error('its name is not that of a wheel');
    const version = `${release}+${now}000000`;
    const name = `${project}-${version}${tags}`;
    const entries = await readZip(wheel, (await stat(wheel)).size);
    await writeFile(join(folder, name), writeZip(await reversioned(entries, version)));
    return { file: join(folder, name), name };
  } catch (error) {
    throw new Refusal(
      `${basename(wheel)} cannot be given a dynamic version: ${messageOf(error)}`,
      'Check the wheel, or turn dynamic_version off.',
    );
  }
}

async function reversioned(entries: readonly ZipEntry[], version: string): Promise<ZipEntry[]> {
  const metadata = entries.find(({ name }) => /^[^/]+\.dist-info\/METADATA$/.test(name));
  const before = metadata?.name.replace(/\.dist-info\/METADATA$/, '') ?? '';
  const record = entries.find(({ name }) => name === `${before}.dist-info/RECORD`);
  if (!metadata || !record) throw new Error('it has no METADATA or no RECORD');
  const after = `${before.slice(0, before.lastIndexOf('-'))}-${version}`;
  const renamed = (path: string): string =>
    ['.dist-info/', '.data/'].some((suffix) => path.startsWith(`${before}${suffix}`))
      ? `${after}${path.slice(before.length)}`
      : path;

  const description = (await textOf(metadata)).replace(/^Version:.*/m, `Version: ${version}`);
  const digest = createHash('sha256').update(description, 'latin1').digest('base64url');
  const rows = (await textOf(record)).replace(/^("?)(.+)/gm, (_, quote: string, row: string) =>
    row.startsWith(`${metadata.name},`)
      ? `${renamed(metadata.name)},sha256=${digest},${description.length}`
      : `${quote}${renamed(row)}`,
  );
  const replaced = new Map([
    [metadata, withText(metadata, description)],
    [record, withText(record, rows)],
  ]);
  return entries.map((entry) => ({ ...(replaced.get(entry) ?? entry), name: renamed(entry.name) }));
}
