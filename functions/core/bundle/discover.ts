import { nameOf, parentOf } from './paths/tree-path.ts';

export const ROOT_FILES: readonly string[] = ['databricks.yml', 'databricks.yaml', 'bundle.yml', 'bundle.yaml'];

/** The folders that hold a bundle's root file. The top is `''`. */
export function bundleFolders(paths: readonly string[]): string[] {
  const folders = paths.filter((path) => ROOT_FILES.includes(nameOf(path))).map(parentOf);
  return [...new Set(folders)].sort();
}
