import { expect, test } from 'vitest';
import { read, resolved, workspaceOf } from './read.ts';

test.each([
  ['targets: {only: {}}', undefined, 'only'],
  ['targets: {a: {}, b: {default: true}}', undefined, 'b'],
  ['targets: {a: , b: {default: true}}', 'a', 'a'],
  ['environments: {a: {}, b: {default: yes}}', undefined, 'b'],
])('%s with the choice %s deploys %s', async (yaml, target, chosen) => {
  expect((await resolved(yaml, { target })).target).toBe(chosen);
});

test.each([
  ['targets: {a: {}, b: {}}', undefined, 'no target is chosen'],
  ['targets: {a: {default: true}, b: {default: true}}', undefined, 'several targets are marked as default: a, b'],
  ['targets: {prod: {}}', 'prd', 'the bundle has no target "prd"'],
  ['targets: {a: {}}\nenvironments: {a: {}}', 'a', 'the bundle has both "environments" and "targets"'],
])('%s with the choice %s is refused', async (yaml, target, error) => {
  expect((await read(yaml, { target })).errors).toEqual([expect.stringContaining(error)]);
});

test('a target merges keyed lists by key, and adds to other lists', async () => {
  const { config } = await resolved(`
resources:
  jobs:
    j:
      parameters: [{name: p, default: base}]
      job_clusters: [{job_cluster_key: c, new_cluster: {node_type_id: small, num_workers: 1}}]
      tasks: [{task_key: z, timeout_seconds: 1, depends_on: [{task_key: a}]}, {task_key: a}]
      email_notifications: {on_failure: [one@example.com]}
  pipelines:
    p: {clusters: [{num_workers: 1}, {label: maintenance}]}
  schemas:
    s: {catalog_name: c, name: s, grants: [{principal: team, privileges: [SELECT]}]}
  apps:
    a: {name: a, source_code_path: ., resources: [{name: r, description: old, job: {id: "1", permission: CAN_VIEW}}]}
targets:
  prod:
    resources:
      jobs:
        j:
          parameters: [{name: p, default: prod}]
          job_clusters: [{job_cluster_key: c, new_cluster: {num_workers: 8}}]
          tasks: [{task_key: z, timeout_seconds: 2}]
          email_notifications: {on_failure: [two@example.com]}
      pipelines:
        p: {clusters: [{label: DEFAULT, node_type_id: big}]}
      schemas:
        s: {grants: [{principal: team, privileges: [MODIFY, SELECT]}]}
      apps:
        a: {resources: [{name: r, job: {id: "2", permission: CAN_VIEW}}]}`);
  expect(config.j).toMatchObject({
    parameters: [{ name: 'p', default: 'prod' }],
    job_clusters: [{ new_cluster: { node_type_id: 'small', num_workers: 8 } }],
    tasks: [{ task_key: 'a' }, { task_key: 'z', timeout_seconds: 2, depends_on: [{ task_key: 'a' }] }],
    email_notifications: { on_failure: ['one@example.com', 'two@example.com'] },
  });
  expect(config.p.clusters).toEqual([
    { label: 'default', num_workers: 1, node_type_id: 'big' },
    { label: 'maintenance' },
  ]);
  expect(config.s.grants).toEqual([{ principal: 'team', privileges: ['SELECT', 'MODIFY'] }]);
  expect(config.a.resources).toEqual([{ name: 'r', job: { id: '2', permission: 'CAN_VIEW' } }]);
});

test('a list cannot be merged into a reference, and the error names both places', async () => {
  const { errors } = await read(`variables: {t: {default: []}}
resources: {jobs: {j: {tasks: "\${var.t}"}}}
targets: {dev: {resources: {jobs: {j: {tasks: [{task_key: a}]}}}}}`);
  expect(errors).toEqual([
    'databricks.yml:3:40: targets.dev.resources.jobs.j.tasks is a list here, which cannot be merged with "${var.t}" at databricks.yml:2:31',
  ]);
});

test.each([
  ['{}', '/Workspace/Users/jane.doe@example.com/.bundle/shop/default'],
  ['{root_path: ~/apps/shop/}', '/Workspace/Users/jane.doe@example.com/apps/shop'],
  ['{root_path: "/Teams/${workspace.current_user.short_name}"}', '/Workspace/Teams/jane_doe'],
])('with the workspace %s the paths are under %s', async (workspace, root) => {
  const { paths } = await resolved(`workspace: ${workspace}`);
  expect(paths).toEqual({
    root,
    files: `${root}/files`,
    artifacts: `${root}/artifacts`,
    resources: `${root}/resources`,
    state: `${root}/state`,
  });
});

test('a /Workspace written before a path that has it already is dropped', async () => {
  const { config, paths, warnings } = await resolved(
    'resources: {jobs: {j: {name: "/Workspace/${workspace.file_path}/x"}}}',
  );
  expect(config.j.name).toBe(`${paths.files}/x`);
  expect(warnings).toHaveLength(1);
});

test('a refused host stops every call to the workspace, also when a variable names it', async () => {
  const api = workspaceOf();
  const refuseHost = (host) => ({ summary: `not ${host}` });
  const { errors } = await read(
    'workspace: {host: "https://${var.h}"}\nvariables: {h: {default: other}, w: {lookup: {warehouse: w}}}',
    { api, refuseHost },
  );
  expect(errors).toEqual(['databricks.yml:1:19: not https://other']);
  expect(api.calls).toEqual([]);
});

test('git details come from the commit, and are empty where it has none', async () => {
  const { config, git, printable } = await resolved(
    {
      'a/databricks.yml':
        'bundle: {name: a}\nresources: {jobs: {j: {name: "${bundle.git.commit}/${bundle.git.branch}"}}}',
    },
    { folder: 'a', git: { commit: 'c0ffee', originUrl: 'https://example.com/r' } },
  );
  expect(config.j.name).toBe('c0ffee/');
  expect(git).toEqual({ commit: 'c0ffee', originUrl: 'https://example.com/r' });
  expect(printable.bundle.git.bundle_root_path).toBe('a');
});

test('the wrong git branch stops a deploy, and only warns in validation', async () => {
  const [yaml, git] = ['targets: {prod: {git: {branch: main}}}', { branch: 'fix' }];
  const line = 'databricks.yml:1:32: this target deploys only from the git branch "main", and this is "fix"';
  expect((await read(yaml, { git })).errors).toEqual([line]);
  expect((await resolved(yaml, { git, validating: true })).warnings).toEqual([line]);
  expect((await resolved(yaml, { git: { branch: 'main' } })).warnings).toEqual([]);
});
