/** Far above what real bundles reach, and low enough that a hostile one is refused quickly. */
export const LIMITS = {
  configFileBytes: 4 * 2 ** 20,
  configBytes: 16 * 2 ** 20,
  configFiles: 5000,
  /** A dashboard, Genie space or alert that is read into its resource. */
  inlinedFileBytes: 16 * 2 ** 20,
  files: 100_000,
  nesting: 100,
  /** In all config files together, with aliases written out. */
  values: 1_000_000,
  /** What aliases add to a file, or `${…}` references to a bundle, in characters. */
  expansion: 32 * 2 ** 20,
  referenceChain: 100,
  symlinkChain: 40,
} as const;

export const mebibytes = (bytes: number): string => `${bytes / 2 ** 20} MiB`;

export const counted = (count: number): string => `${count}`.replace(/\B(?=(\d{3})+$)/g, ',');
