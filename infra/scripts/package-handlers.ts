import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type Plugin } from 'esbuild';
import { zipSync } from 'fflate';
import { PACKAGED_BUILDER, PACKAGED_SETTINGS } from '../../functions/adapters/aws/environment.ts';
import { toBytes } from '../../functions/core/bytes.ts';
import { stringifyJson } from '../../functions/core/json.ts';
import type { Settings } from '../../functions/core/settings/schema.ts';
import { FUNCTIONS } from '../aws/wiring.ts';

type Files = Record<string, Uint8Array>;

/** V8 reads JSON several times faster than the same data written as code. */
const generatedAsText: Plugin = {
  name: 'generated-as-text',
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.generated\.json$/ }, async ({ path }) => ({
      contents: `export default JSON.parse(${JSON.stringify(await readFile(path, 'utf8'))})`,
    })),
};

/** An entry point as Lambda gets it. What it imports on demand becomes a chunk, which a cold start does not load. */
export async function bundleForLambda(entryPoint: string, name?: string): Promise<Files> {
  const { outputFiles } = await build({
    entryPoints: [name ? { in: entryPoint, out: name } : entryPoint],
    outdir: 'unwritten',
    outExtension: { '.js': '.mjs' },
    write: false,
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    banner: { js: 'import{createRequire as __cr}from"node:module";const require=__cr(import.meta.url);' },
    plugins: [generatedAsText],
    logLevel: 'silent',
  });
  return Object.fromEntries(outputFiles.map(({ path, contents }) => [basename(path), contents]));
}

/** One file, as it imports nothing on demand. */
export const bundleBuilder = (): Promise<Files> =>
  bundleForLambda(fileURLToPath(new URL('../builder/main.ts', import.meta.url)), basename(PACKAGED_BUILDER, '.mjs'));

/** The same code and settings give the same bytes, so a deploy leaves unchanged functions alone. */
export async function zipHandler(file: string, settings: Settings): Promise<Uint8Array> {
  const code = await bundleForLambda(fileURLToPath(new URL(`../../functions/${file}.ts`, import.meta.url)));
  const builder = file === FUNCTIONS.planner.file ? await bundleBuilder() : {};
  // Lambda runs as another user, who must be able to read the files.
  const readableByAll = { os: 3, attrs: 0o100644 * 0x10000 };
  return zipSync(
    { ...code, ...builder, [PACKAGED_SETTINGS]: toBytes(stringifyJson(settings)) },
    { mtime: new Date(2000, 0, 1), ...readableByAll },
  );
}
