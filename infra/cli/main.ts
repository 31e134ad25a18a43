#!/usr/bin/env node
import { Command } from 'commander';
import { printError } from './output.ts';

const program = new Command('brickwright').description('Deploys Databricks bundles on git push.');

const inBundleFolder = (name: string): Command =>
  program
    .command(name)
    .option('-t, --target <name>', "the bundle's target")
    .option('--var <name=value>', 'set a variable (repeatable)', (one, all: string[]) => [...all, one], [])
    .option('-o, --output <format>', 'text or json', 'text');

inBundleFolder('validate')
  .description('check the bundle and show its resolved config')
  .option('--strict', 'fail on warnings too')
  .action(async (options) => (await import('./commands/validate.ts')).validate(options));

program
  .command('emulate')
  .description('serve an empty emulated workspace on loopback')
  .option('--port <number>', 'the port; 0 picks a free one', '0')
  .option('--slow', 'let clusters and the like take time')
  .action(async (options) => (await import('./commands/emulate.ts')).emulate(options));

await program.parseAsync().catch((error: unknown) => {
  printError(error);
  process.exitCode = 1;
});
