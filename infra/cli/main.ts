#!/usr/bin/env node
import { Command, Option } from 'commander';
import { printError } from './output.ts';

const program = new Command('brickwright').description('Deploys Databricks bundles on git push.');

const inBundleFolder = (name: string): Command =>
  program
    .command(name)
    .option('-t, --target <name>', "the bundle's target")
    .option('--var <name=value>', 'set a variable (repeatable)', (one, all: string[]) => [...all, one], [])
    .addOption(new Option('-o, --output <format>', 'the format').choices(['text', 'json']).default('text'));

inBundleFolder('validate')
  .description('check the bundle and show its resolved config')
  .option('--strict', 'fail on warnings too')
  .action(async (options) => (await import('./commands/validate.ts')).validate(options));

inBundleFolder('plan')
  .description('show what a deploy would change')
  .action(async (options) => (await import('./commands/plan.ts')).plan(options));

inBundleFolder('summary')
  .description('show the deployed resources with their ids')
  .action(async (options) => (await import('./commands/summary.ts')).summary(options));

const changing = (name: string): Command =>
  inBundleFolder(name)
    .option('--auto-approve', 'approve changes that destroy data, without being asked')
    .option('--force-lock', "take deploy.lock even if it is someone else's");
const tasks = (): Promise<typeof import('./commands/tasks.ts')> => import('./commands/tasks.ts');

changing('deploy')
  .description('make the workspace match the bundle')
  .action(async (options) => (await tasks()).runTask({ type: 'deploy' }, options));

changing('destroy')
  .description("delete the bundle's resources and files")
  .action(async (options) => (await tasks()).runTask({ type: 'destroy' }, options));

changing('bind')
  .description('adopt an existing resource')
  .argument('<key>', "the resource's key in the bundle")
  .argument('<id>', 'its id in the workspace')
  .action(async (key, id, options) => (await tasks()).runTask({ type: 'bind', key, id }, options));

changing('unbind')
  .description('stop managing a resource, and leave it in the workspace')
  .argument('<key>', "the resource's key in the bundle")
  .action(async (key, options) => (await tasks()).runTask({ type: 'unbind', key }, options));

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
