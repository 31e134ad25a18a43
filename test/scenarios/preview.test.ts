import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { elements, parseMarkdown, tableRows, textOf } from '../core/render/documents.ts';
import { bundle, cluster, DEPLOYMENT, jobs, NOTEBOOK, reference } from '../support/bundles.ts';
import { asRead, pullScenario, schemas } from '../support/pulls.ts';

const rowsOf = (markdown: string) => tableRows(parseMarkdown(markdown));
const short = (commit: string) => commit.slice(0, 7);

test('a pull request gets one comment, edited when it is pushed to, reopened or retargeted', async () => {
  const { deploy, propose, amend, forge, preview, check, runUntilIdle, workspace } = pullScenario({
    rules: [{ branch: 'main' }, { branch: 'release', target: 'prod' }],
  });
  const targets = { main: { default: true }, prod: {} };
  const base = await deploy(bundle(jobs('a'), { targets }));
  forge.setRef('refs/heads/release', base);
  await runUntilIdle();
  const seen = workspace.requests.length;

  const { head } = await propose(bundle(jobs('a', 'b'), { targets }));
  expect(asRead(preview())).toContain(`Preview of ${short(head)} into main at ${short(base)}`);
  expect(check(head)).toMatchObject({ state: 'success', description: '1 to create, 1 file to upload' });

  await amend(bundle(jobs('a', 'b', 'c'), { targets }));
  expect(preview()).toContain('2 to create');

  forge.close(1);
  const third = await amend(bundle(jobs('a', 'd'), { targets }));
  expect(check(third)).toBeUndefined();
  forge.reopen(1);
  await runUntilIdle();
  expect(rowsOf(preview())).toEqual([['+ create', 'jobs.d', '']]);

  forge.retarget(1, 'release');
  await runUntilIdle();
  expect(preview()).toContain('staging/shop/prod');
  expect(preview()).not.toContain(DEPLOYMENT);
  expect(forge.commentsOn(1)).toHaveLength(1);
  expect(new Set(workspace.requests.slice(seen).map(({ method }) => method))).toEqual(new Set(['GET']));
});

test('every affected bundle and target is in the one comment, and no other', async () => {
  const rules = ['dev', 'prod'].map((target) => ({ branch: 'main', target }));
  const { deploy, propose, preview, live } = pullScenario({ rules });
  const team = (name: string, ...names: string[]) => ({
    [`${name}/databricks.yml`]: stringify({
      bundle: { name },
      targets: { dev: {}, prod: {} },
      resources: jobs(...names),
    }),
  });
  await deploy({ ...team('maps', 'm'), ...team('ads', 'a'), ...team('old', 'o') });
  await propose({ ...team('maps', 'm', 'n'), 'old/databricks.yml': null });
  expect(rowsOf(preview()).slice(0, 4)).toEqual([
    ['staging/maps/dev', '1 to create, 1 file to upload'],
    ['staging/maps/prod', '1 to create, 1 file to upload'],
    ['staging/old/dev', 'removed from git; nothing is deleted'],
    ['staging/old/prod', 'removed from git; nothing is deleted'],
  ]);
  expect(preview()).not.toContain('staging/ads');
  expect(live('jobs')).toHaveLength(6);
});

test('a comment gives totals, data loss, the table with each why, the order, and folded diffs', async () => {
  const { deploy, propose, preview, workspace, live } = pullScenario();
  const user = {
    name: 'user',
    tasks: [
      {
        task_key: 't',
        existing_cluster_id: reference('resources.clusters.busy.id'),
        notebook_task: { notebook_path: 'kept.py' },
      },
    ],
  };
  const before = { busy: cluster({ cluster_name: 'busy' }), wide: cluster({ cluster_name: 'wide' }) };
  await deploy({
    ...bundle({ clusters: before, jobs: { user, ...jobs('edited').jobs }, ...schemas('old') }),
    ...{ 'kept.py': NOTEBOOK, 'gone.py': NOTEBOOK },
  });
  const idOf = (name: string) => `${live('jobs').find((job) => job.name === name)?.id}`;
  workspace.runs.start(idOf('user'));
  workspace.runs.start(idOf('user'));
  workspace.call('POST', '/api/2.2/jobs/update', { job_id: BigInt(idOf('edited')), new_settings: { name: 'by hand' } });

  const clusters = { busy: { ...before.busy, spark_conf: { a: 'b' } }, wide: { ...before.wide, num_workers: 4 } };
  const parent = {
    name: 'parent',
    tasks: [{ task_key: 't', run_job_task: { job_id: reference('resources.jobs.child.id') } }],
  };
  await propose({
    ...bundle({ clusters, jobs: { user, parent, ...jobs('edited', 'child').jobs } }),
    ...{ 'new.py': NOTEBOOK, 'gone.py': null },
  });
  const markdown = preview();
  expect(markdown.split('\n')[0]).toBe(
    '### Brickwright: 2 to create, 2 to update, 1 to resize, 1 to delete, 2 files to upload, 1 file to remove',
  );
  const why = Object.fromEntries(rowsOf(markdown).map(([, key, reason]) => [key, reason]));
  expect(why).toMatchObject({
    'clusters.busy': expect.stringContaining('restarts this running cluster, which 2 active runs use'),
    'clusters.wide': 'num_workers; resize, no restart',
    'jobs.parent': 'some values known after apply',
    'jobs.edited': 'drift, not from this pull request; name',
  });
  const places = ['destroys data', '| Action |', '```mermaid', '<details>', '+ num_workers: 4'].map((part) =>
    markdown.indexOf(part),
  );
  expect(places).not.toContain(-1);
  expect(places).toEqual(places.toSorted((a, b) => a - b));
  expect(markdown).toMatch(/n(\d+)\["create jobs.child"\][\s\S]*n\1 --> n\d+/);
});

test('config errors name their file and line, and fail the check until they are mended', async () => {
  const { deploy, propose, amend, preview, check } = pullScenario();
  const root = { 'etl/databricks.yml': 'bundle: {name: etl}\ninclude: [jobs.yml]\n' };
  const named = (name: string) => ({ 'etl/jobs.yml': `resources:\n  jobs:\n    j:\n      name: ${name}\n` });
  await deploy({ ...root, ...named('j') });

  const { head } = await propose(named(reference('var.missing')));
  expect(asRead(preview())).toMatch(/etl\/jobs.yml:4: .*missing/);
  expect(check(head)).toMatchObject({ state: 'failure', description: expect.stringContaining('etl/jobs.yml:4') });

  const unreadable = await amend({ 'etl/jobs.yml': 'resources:\n\tjobs: {}\n' });
  expect(asRead(preview())).toContain('etl/jobs.yml:2: this line is indented with a tab');
  expect(check(unreadable).state).toBe('failure');

  const mended = await amend(named('j'));
  expect(preview()).toContain('no bundles affected');
  expect(check(mended).state).toBe('success');
});

test('a moved base is merged in: its new job is no delete, and both jobs exist in the end', async () => {
  const { deploy, propose, merge, say, preview, live } = pullScenario();
  const job = (key: string, name: string) => ({
    [`jobs/${key}.yml`]: stringify({ resources: { jobs: { [key]: { name } } } }),
  });
  await deploy({ ...bundle({}, { include: ['jobs/*.yml'] }), ...job('a', 'a') });
  const { head } = await propose(job('a', 'a2'));
  const other = await propose(job('b', 'b'), { branch: 'other' });
  const base = await merge(other.number);

  expect(await say('/brickwright plan')).toBeUndefined();
  expect(rowsOf(preview())).toEqual([['~ update', 'jobs.a', 'name']]);
  expect(asRead(preview())).toContain(`Preview of ${short(head)} into main at ${short(base)}`);
  await merge(1);
  expect(live('jobs').map(({ name }) => name)).toEqual(['a2', 'b']);
});

test('edits to one file are merged line by line, and a conflict is named', async () => {
  const { deploy, propose, amend, say, preview, check } = pullScenario();
  const named = (a: string, z: string) => bundle({ jobs: { a: { name: a }, m: { name: 'm' }, z: { name: z } } });
  await deploy(named('a', 'z'));
  await propose(named('ours', 'z'));
  await deploy(named('a', 'theirs'));
  await say('/brickwright plan');
  expect(rowsOf(preview())).toEqual([['~ update', 'jobs.a', 'name']]);

  const head = await amend(named('ours', 'also ours'));
  expect(asRead(preview())).toContain('databricks.yml conflicts with the base branch');
  expect(check(head).state).toBe('failure');
});

test("a bundle's text makes no mention, link or markup", async () => {
  const { deploy, propose, preview } = pullScenario();
  const description = '```\n</details>@everyone <img src=x> [a](https://elsewhere.test) #1\n<!-- preview -->';
  await deploy(bundle(jobs('a')));
  await propose(bundle({ jobs: { a: { name: 'a', description, tags: { '@all|<b>': 'x' }, [description]: 1 } } }));
  const document = parseMarkdown(preview());
  expect(textOf(document)).toContain('@everyone');
  expect(textOf(document, 'code')).not.toMatch(/@|elsewhere|#1/);
  expect([...elements(document, 'img'), ...elements(document, 'b')]).toEqual([]);
  expect(elements(document, 'a').map((link) => textOf(link))).toEqual(['Full preview']);
});

test('400 edits are shortened to fit, keep the totals and the delete, and link to all of it', async () => {
  const { deploy, propose, amend, preview, open, check } = pullScenario();
  const keys = Array.from({ length: 400 }, (_, index) => `job_${index}`);
  const described = (description: string) => Object.fromEntries(keys.map((name) => [name, { name, description }]));
  await deploy(bundle({ jobs: described('old'), pipelines: { zz: { name: 'zz', catalog: 'lake' } } }));
  const text = `説明🧱\n\`\`\`\n${'長'.repeat(150)}\n\`\`\``;

  const { head } = await propose(bundle({ jobs: described(text) }));
  const markdown = preview();
  expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(65_536);
  expect(markdown).toMatch(/400 to update, 1 to delete[\s\S]*Shortened to fit[\s\S]*Delete `pipelines.zz`/);
  // With an unclosed fence or fold, the footer would not be a child of the body.
  expect(elements(parseMarkdown(markdown), 'sub')[0].parentNode.parentNode.nodeName).toBe('body');
  expect(markdown).toContain(`[See the full preview](${check(head).url})`);
  const page = await open(`${check(head).url}`);
  expect(page.body.match(/説明/g)).toHaveLength(400);

  await amend(bundle({ jobs: described('old') }));
  expect(preview()).toContain('Brickwright: 1 to delete');
});
