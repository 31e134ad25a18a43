import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { zipSync } from 'fflate';
import { PACKAGED_SETTINGS } from '../../functions/adapters/aws/environment.ts';
import { toBytes } from '../../functions/core/bytes.ts';
import { stringifyJson } from '../../functions/core/json.ts';
import type { Settings } from '../../functions/core/settings/schema.ts';

type Files = Record<string, Uint8Array>;

/** An entry point as Lambda gets it. What it imports on demand becomes a chunk, which a cold start does not load. */
export async function bundleForLambda(entryPoint: string): Promise<Files> {
  const { outputFiles } = await build({
    entryPoints: [entryPoint],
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
    logLevel: 'silent',
  });
  return Object.fromEntries(outputFiles.map(({ path, contents }) => [basename(path), contents]));
}

/** The same code and settings give the same bytes, so a deploy leaves unchanged functions alone. */
export async function zipHandler(file: string, settings: Settings): Promise<Uint8Array> {
  const code = await bundleForLambda(fileURLToPath(new URL(`../../functions/${file}.ts`, import.meta.url)));
  // Lambda runs as another user, who must be able to read the files.
  const readableByAll = { os: 3, attrs: 0o100644 * 0x10000 };
  return zipSync(
    { ...code, [PACKAGED_SETTINGS]: toBytes(stringifyJson(settings)) },
    { mtime: new Date(2000, 0, 1), ...readableByAll },
  );
}
