import { join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { SECOND } from '../../functions/core/clock.ts';
import type { JsonObject } from '../../functions/core/json.ts';
import { type LocalStack, startLocalStack } from '../../infra/local/stack.ts';
import { bundle, cluster, NOTEBOOK, reference } from '../support/bundles.ts';
import { type Gitea, startGitea } from './support/gitea.ts';
import { eventually } from './support/servers.ts';
import { tool } from './support/tools.ts';

const REPO = 'acme/data';
const DEPLOY_CHECK = 'brickwright/local/shop/main';
const PREVIEW_CHECK = 'brickwright/preview';
const WEBHOOK_SECRET = 'only-on-loopback';
/** A folder for pictures of the comment and the page, as in docs/images. */
const PICTURES = process.env.BRICKWRIGHT_PICTURES;

let gitea: Gitea;
let stack: LocalStack;
let browser: Browser;
let dana: Gitea['admin'];
let reader: Gitea['admin'];

beforeAll(async () => {
  gitea = await startGitea();
  const deployer = await gitea.createUser('brickwright');
  dana = await gitea.createUser('dana');
  reader = await gitea.createUser('reader');
  await gitea.createRepository(REPO, { isPrivate: false });
  await gitea.addCollaborator(REPO, 'brickwright', 'admin');
  await gitea.addCollaborator(REPO, 'dana', 'write');
  const credentials = { token: deployer.token, webhookSecret: WEBHOOK_SECRET };
  stack = await startLocalStack({ realForge: { type: 'gitea', url: gitea.url, repo: REPO, credentials } });
  await gitea.createHook(REPO, { url: stack.webhookUrl, secret: WEBHOOK_SECRET });
  browser = await chromium.launch({ executablePath: await tool('chromium') });
});

afterAll(async () => {
  await browser?.close();
  await gitea?.close();
  await stack?.close();
});

/** Waits until a commit's status in Gitea is as expected, and gives it. */
const statusOnce = (commit: string, context: string, expected: object) =>
  eventually(async () => {
    const { statuses } = await dana.api('GET', `/repos/${REPO}/commits/${commit}/status`);
    const status = statuses?.find((each) => each.context === context);
    expect(status).toMatchObject(expected);
    return status;
  });

const ourComments = async (number: number): Promise<{ id: number; body: string }[]> =>
  (await dana.api('GET', `/repos/${REPO}/issues/${number}/comments`)).filter(
    ({ user }) => user.login === 'brickwright',
  );

const commentOnce = (number: number, text: string) =>
  eventually(async () => {
    const comment = (await ourComments(number)).find(({ body }) => body.includes(text));
    if (!comment) throw new Error(`no comment says "${text}"`);
    return comment;
  });

async function visit(url: string, width: number): Promise<Page> {
  const page = await browser.newPage({ viewport: { width, height: 400 } });
  await page.goto(url);
  return page;
}

async function photograph(page: Page, selector: string, name: string) {
  if (PICTURES) await page.locator(selector).screenshot({ path: join(PICTURES, `${name}.png`) });
}

const task = (fields: JsonObject) => [{ task_key: 'main', ...fields }];
const ingest = {
  name: 'ingest',
  tasks: task({
    existing_cluster_id: reference('resources.clusters.shared.id'),
    notebook_task: { notebook_path: 'ingest.py' },
  }),
};
const BEFORE = {
  clusters: { shared: cluster() },
  jobs: { ingest },
  pipelines: { orders: { name: 'orders', storage: 'dbfs:/orders/v1' } },
};
const TUNED = { ...BEFORE, clusters: { shared: cluster({ spark_conf: { 'spark.sql.shuffle.partitions': '64' } }) } };
const ORDERS = { pipeline_task: { pipeline_id: reference('resources.pipelines.orders.id') } };
const AFTER = {
  ...TUNED,
  jobs: { ingest, refresh: { name: 'refresh', tasks: task(ORDERS) } },
  pipelines: { orders: { name: 'orders', storage: 'dbfs:/orders/v2' } },
};

test('a push deploys; a pull request is previewed in one comment, approved, merged and deployed', async () => {
  const { workspace } = stack;
  const idOf = (name: string) => `${workspace.inventory().find((resource) => resource.name === name)?.id}`;
  const clone = await dana.clone(REPO);
  const first = await clone.commit({ ...bundle(BEFORE), 'ingest.py': NOTEBOOK });
  await clone.push('main');
  await statusOnce(first, DEPLOY_CHECK, { status: 'success', description: '3 created, 2 files uploaded' });
  const oldPipeline = idOf('orders');
  workspace.runs.start(idOf('ingest'));

  await clone.git('switch', '-c', 'move-orders');
  const tuned = await clone.commit(bundle(TUNED));
  await clone.push('move-orders');
  const number = await dana.openPullRequest(REPO, 'move-orders');
  await statusOnce(tuned, PREVIEW_CHECK, { status: 'success', description: '1 to update, 1 file to upload' });
  const [{ id }] = await ourComments(number);

  const head = await clone.commit(bundle(AFTER));
  await clone.push('move-orders');
  const check = await statusOnce(head, PREVIEW_CHECK, { description: expect.stringMatching(/^needs approval/) });
  expect(await ourComments(number)).toMatchObject([{ id, body: expect.stringContaining('1 to recreate') }]);

  const pull = await visit(`${gitea.url}/${REPO}/pulls/${number}`, 1240);
  const comment = pull.locator(`#issuecomment-${id}`);
  expect(await comment.locator('tbody tr').count()).toBe(3);
  expect(await comment.innerText()).toContain('restarts this running cluster, which 1 active run uses');
  await comment.frameLocator('iframe').locator('svg').getByText('create jobs.refresh').waitFor();
  await comment.locator('details > summary').click();
  await photograph(pull, `#issuecomment-${id} .comment-container`, 'preview');
  const whole = await visit(check.target_url, 1000);
  expect(await whole.locator('h1').innerText()).toBe(`Preview of pull request ${number}`);
  await photograph(whole, 'body', 'preview-page');

  await reader.comment(REPO, number, '/brickwright approve');
  await commentOnce(number, '`reader` needs write access');
  await dana.comment(REPO, number, '/brickwright approve');
  await commentOnce(number, '**Approved** by `dana');
  expect(idOf('orders')).toBe(oldPipeline);

  workspace.clusters.hold(idOf('shared'), 'RESIZING');
  await dana.merge(REPO, number);
  const merged = (await dana.api('GET', `/repos/${REPO}/pulls/${number}`)).merge_commit_sha;
  const running = await statusOnce(merged, DEPLOY_CHECK, {
    status: 'pending',
    target_url: expect.stringContaining('/run?'),
  });

  // Nothing here loads the page again: it has to refresh itself.
  const page = await visit(running.target_url, 1000);
  await page.getByText(/wait ×[3-9]/).waitFor({ timeout: 120 * SECOND });
  workspace.clusters.hold(idOf('shared'), 'RUNNING');
  await page
    .locator('.title')
    .getByText('Succeeded')
    .waitFor({ timeout: 120 * SECOND });
  expect(await page.locator('main').innerText()).toMatch(/Approved by\s+dana/);
  await page.locator('summary.change', { hasText: 'jobs.refresh' }).click();
  await photograph(page, 'body', 'run-page');

  await statusOnce(merged, DEPLOY_CHECK, { status: 'success' });
  expect(await commentOnce(number, 'succeeded')).toMatchObject({ id });
  const deployed = workspace.inventory().filter(({ type }) => type !== 'job_runs');
  expect(deployed.map(({ name }) => name).sort()).toEqual(['ingest', 'orders', 'refresh', 'shared']);
  expect(idOf('orders')).not.toBe(oldPipeline);
  expect(workspace.clusters.restarts(idOf('shared'))).toBe(1);
  await pull.reload();
  expect(await comment.innerText()).toContain('Run 2 succeeded');
  await photograph(pull, `#issuecomment-${id} .comment-container`, 'preview-merged');
});
