export const ROOT_FILES: readonly string[] = ['databricks.yml', 'databricks.yaml', 'bundle.yml', 'bundle.yaml'];

/** The folders that hold a bundle's root file. The top is `''`. */
export function bundleFolders(paths: readonly string[]): string[] {
  const folders = paths.flatMap((path) => {
    const slash = path.lastIndexOf('/');
    return ROOT_FILES.includes(path.slice(slash + 1)) ? [path.slice(0, Math.max(slash, 0))] : [];
  });
  return [...new Set(folders)].sort();
}
