import type { Location } from '../../diagnostic.ts';
import { pathFrom, relativeTo } from './tree-path.ts';

/** An entry of `sync.include` or `sync.exclude`, made relative to the sync root from the file that holds it. */
export function rebasePattern(text: string, at: Location, bundleFolder: string, syncRoot: string): string {
  const negation = text.startsWith('!') ? '!' : '';
  return `${negation}${relativeTo(syncRoot, pathFrom(bundleFolder, at, text.slice(negation.length)))}`;
}
