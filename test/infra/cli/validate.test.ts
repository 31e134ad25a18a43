import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { validate } from '../../../infra/cli/commands/validate.ts';
import { loadLocalBundle } from '../../../infra/cli/local-bundle.ts';
import { printError } from '../../../infra/cli/output.ts';
import { createEmulator } from '../../../infra/emulator/emulator.ts';
import { serveEmulator } from '../../../infra/emulator/serve.ts';

const BUNDLE = `bundle: {name: shop}
variables: {a: {default: one}, b: {default: two}}
resources: {jobs: {j: {name: "\${var.a} \${var.b}"}}}
targets: {dev: {default: true}, prod: {}}
`;

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

function folderWith(files) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'brickwright-validate-')));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

const git = (cwd, ...words) =>
  execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...words], {
    cwd,
    encoding: 'utf8',
    env: { PATH: process.env.PATH },
  }).trim();

/** Runs the command as main.ts does, offline unless `env` names a host. */
async function run(cwd, flags = {}, { env = {}, terminal = false } = {}) {
  const result = { stdout: '', stderr: '', failed: false };
  vi.spyOn(process, 'cwd').mockReturnValue(cwd);
  for (const [name, value] of Object.entries({ DATABRICKS_HOST: '', ...env })) vi.stubEnv(name, value);
  for (const stream of ['stdout', 'stderr']) {
    vi.spyOn(process[stream], 'write').mockImplementation((text) => {
      result[stream] += text;
      return true;
    });
  }
  const { isTTY } = process.stderr;
  process.stderr.isTTY = terminal;
  await validate(flags).catch((error) => {
    printError(error);
    result.failed = true;
  });
  process.stderr.isTTY = isTTY;
  return result;
}

test('from a folder inside the bundle it prints a summary for the user that the workspace names', async () => {
  const server = await serveEmulator(createEmulator());
  onTestFinished(() => server.close());
  const root = folderWith({ 'databricks.yml': BUNDLE, 'src/a.py': '' });
  const env = { DATABRICKS_HOST: server.url, DATABRICKS_TOKEN: 'token', DATABRICKS_BUNDLE_TARGET: 'prod' };
  expect(await run(join(root, 'src'), {}, { env })).toEqual({
    failed: false,
    stderr: '',
    stdout: `Bundle:  shop
Target:  prod
User:    tester@databricks.com
Path:    /Workspace/Users/tester@databricks.com/.bundle/shop/prod

Valid: 1 resource and 2 files.
`,
  });
});

test.each([
  [['a=1,b=2'], '1 2'],
  [['a=x,y', 'b=k=v'], 'x,y k=v'],
  [['"a=1,b=2"'], '1,b=2 from-env'],
])('--var %j gives the name %s', async (given, name) => {
  const { stdout, stderr } = await run(
    folderWith({ 'databricks.yml': BUNDLE }),
    { output: 'json', var: given },
    { env: { BUNDLE_VAR_b: 'from-env' } },
  );
  expect(JSON.parse(stdout).resources.jobs.j.name).toBe(name);
  expect(stderr).toContain('DATABRICKS_HOST is not set');
});

test.each([
  [{ var: ['a=1', 'a=2'] }, {}, '--var sets the variable "a" twice'],
  [{ var: ['hunter2'] }, {}, 'a --var has no name or no "="'],
  [{}, { DATABRICKS_BUNDLE_ROOT: 'nowhere' }, 'DATABRICKS_BUNDLE_ROOT is nowhere, which does not exist'],
])('the flags %j with %j are refused', async (flags, env, error) => {
  const result = await run(folderWith({ 'databricks.yml': BUNDLE }), flags, { env });
  expect(result).toEqual({ failed: true, stdout: '', stderr: expect.stringContaining(`error: ${error}\n  hint: `) });
});

test('--strict fails on a warning', async () => {
  const root = folderWith({ 'databricks.yml': `${BUNDLE}extra: 1` });
  expect([(await run(root)).failed, (await run(root, { strict: true })).failed]).toEqual([false, true]);
});

test('a terminal also gets the line, without its control characters', async () => {
  const root = folderWith({
    'databricks.yml': 'bundle: {name: shop}\r\nworkspace: {root_path: "/${var.x}"} # \x1b[2J\r\n',
  });
  const [summary, hint] = [
    'databricks.yml:2:24: error: the variable "x" in ${var.x} is not declared',
    '  hint: Declare it under "variables".',
  ];
  expect((await run(root)).stderr).toBe(`${summary}\n${hint}\n`);
  expect((await run(root, {}, { terminal: true })).stderr).toBe(`${summary}
  2 | workspace: {root_path: "/\${var.x}"} # \uFFFD[2J
    |                        ^
${hint}
`);
});

test("in a checkout it has git's details and blob ids, and no credential", async () => {
  const root = folderWith({ 'a b/databricks.yml': BUNDLE });
  git(root, 'init', '-q', '-b', 'trunk');
  git(root, 'add', '.');
  git(root, 'commit', '-qm', 'Start');
  git(root, 'remote', 'add', 'origin', 'https://ci:hunter2@example.com/shop.git');
  const local = await loadLocalBundle({}, join(root, 'a b'), { DATABRICKS_TOKEN: 'hunter2', BUNDLE_VAR_a: '1' });
  expect(local.git).toEqual({
    commit: git(root, 'rev-parse', 'HEAD'),
    branch: 'trunk',
    originUrl: 'https://example.com/shop.git',
  });
  expect(local.selection.environment).toEqual({ BUNDLE_VAR_a: '1' });
  const blob = git(root, 'rev-parse', 'HEAD:a b/databricks.yml');
  expect(local.snapshot.files).toEqual([{ path: 'a b/databricks.yml', blob, size: BUNDLE.length }]);

  writeFileSync(join(root, 'a b/databricks.yml'), 'changed');
  await expect(local.readBlob(blob)).rejects.toThrow('changed while the bundle was being read');
});

test('a repository is a boundary, and a plain folder has none', async () => {
  const root = folderWith({
    '.gitignore': '*',
    'shared.yml': 'presets: {name_prefix: shared}',
    'shop/databricks.yml': `${BUNDLE}include: [link.yml]`,
  });
  const shop = join(root, 'shop');
  symlinkSync(join(root, 'shared.yml'), join(shop, 'link.yml'));
  expect((await run(shop)).stdout).toContain('1 resource and 1 file.');
  git(shop, 'init', '-q');
  expect((await run(shop)).stderr).toContain('the symlink link.yml points outside the git repository');
});
