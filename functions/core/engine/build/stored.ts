import * as z from 'zod';
import type { Store } from '../../ports.ts';
import { keys } from '../keys.ts';
import { format, readValue } from '../records/record.ts';
import { Output, type Recipe } from './protocol.ts';

/** Written once, after the files that it lists. */
export const OUTPUTS = format('outputs', 1, z.object({ files: z.array(Output), builtBy: z.string(), at: z.number() }));

export interface Build {
  readonly recipe: Recipe;
  /** Absent until it has been built. */
  readonly outputs?: readonly Output[];
}

export const findBuilds = (store: Store, owner: string, recipes: readonly Recipe[]): Promise<Build[]> =>
  Promise.all(
    recipes.map(async (recipe) => ({
      recipe,
      outputs: (await readValue(store, OUTPUTS, keys.outputs(owner, recipe.fingerprint)))?.files,
    })),
  );

export const unbuilt = (builds: readonly Build[]): Recipe[] =>
  builds.flatMap(({ recipe, outputs }) => (outputs ? [] : [recipe]));
