import { nameOf } from './tree-path.ts';

const WHEEL = /^([^-]+)-([^-]+)(-[^-]+){3,4}\.whl$/;

const versionOrder = new Intl.Collator('en', { numeric: true });

/** Of several wheels of one project only the newest stays, in the place of the first. */
export function latestWheels(paths: readonly string[]): string[] {
  const kept = new Map<string, { readonly path: string; readonly version: string }>();
  for (const path of paths) {
    const [, project = `/${path}`, version = ''] = WHEEL.exec(nameOf(path)) ?? [];
    const rival = kept.get(project);
    if (!rival || versionOrder.compare(version, rival.version) > 0) kept.set(project, { path, version });
  }
  return [...kept.values()].map(({ path }) => path);
}
