import { expect, test } from 'vitest';
import { DAY, MINUTE } from '../../functions/core/clock.ts';
import { parseHtml, textOf } from '../core/render/documents.ts';
import { bundle, cluster, DEPLOYMENT, jobs, reference } from '../support/bundles.ts';
import { pullScenario, schemas } from '../support/pulls.ts';

const LAMBDA_RESPONSE_LIMIT = 6 * 2 ** 20;
const REFRESH = 'http-equiv="refresh"';
const textIn = ({ body }: { body: string }) => textOf(parseHtml(body)).replace(/\s+/g, ' ');

test("a status links to a page that refreshes through a busy cluster's waits, and stops when the run ends", async () => {
  const { deploy, forge, workspace, live, runFor, runUntilIdle, statusOf, open } = pullScenario();
  await deploy(bundle({ clusters: { shared: cluster() } }));
  workspace.clusters.hold(live('clusters')[0].id, 'RESIZING', { forMs: 5 * MINUTE });
  const commit = forge.commit(
    'main',
    bundle({ clusters: { shared: cluster({ spark_conf: { a: 'b' } }) }, ...jobs('j') }),
  );
  await runFor(2 * MINUTE);
  const { state, url } = statusOf(commit);
  const during = await open(`${url}`);
  expect([state, during.statusCode]).toEqual(['pending', 200]);
  expect(during.body).toContain(REFRESH);
  expect(textIn(during)).toMatch(/clusters.shared ?waiting.*RESIZING.*next step in.*wait ×\d+/);
  expect(textIn(during)).toMatch(/jobs.j ?done/);

  await runUntilIdle();
  const after = await open(`${url}`);
  expect(after.body).not.toContain(REFRESH);
  expect(textIn(after)).toMatch(/Run 2 of staging\/shop\/main Succeeded.*push to main.*wait ×\d+.*Plan.*spark_conf/);
});

test('the page of a failed or held run has the error and the next command, and reading it writes nothing', async () => {
  const { deploy, workspace, statusOf, open, alerts, store, queue } = pullScenario();
  workspace.faults.fail('POST /api/2.2/jobs/create', { status: 400, message: '<script>no quota</script>' });
  const failed = await deploy(bundle({ ...jobs('a'), ...schemas('gold') }));
  const held = await deploy(bundle(jobs('a')));
  const [calls, stored] = [workspace.requests.length, await store.list('')];

  const page = await open(`${statusOf(failed).url}`);
  expect(textIn(page)).toContain(`brickwright rerun ${DEPLOYMENT}`);
  expect(textIn(page)).toMatch(/Errors.*jobs.a.*<script>no quota/);
  expect(page.body).not.toContain('<script');
  expect(alerts[0].text).toContain(statusOf(failed).url);
  expect(textIn(await open(`${statusOf(held).url}`))).toContain(`brickwright approve ${DEPLOYMENT} --run 2`);
  expect([workspace.requests.length, await store.list(''), queue.isEmpty()]).toEqual([calls, stored, true]);
});

test('a link opens only as it was made', async () => {
  const { deploy, propose, statusOf, check, open } = pullScenario();
  const first = `${statusOf(await deploy(bundle(jobs('payroll')))).url}`;
  const second = new URL(`${statusOf(await deploy(bundle(jobs('payroll', 'b')))).url}`);
  const preview = new URL(`${check((await propose(bundle(jobs('c')))).head).url}`);
  const altered = (link: URL | string, name: string, value?: string | null) => {
    const url = new URL(link);
    if (typeof value === 'string') url.searchParams.set(name, value);
    else url.searchParams.delete(name);
    return url.href;
  };
  const forgeries = [
    altered(first, 'run', second.searchParams.get('run')),
    altered(first, 'deployment', 'staging/other/main'),
    altered(first, 'deployment', '../state/staging'),
    altered(first, 'expires', '99999999999'),
    altered(first, 'signature', second.searchParams.get('signature')),
    altered(first, 'signature', ''),
    altered(first, 'signature', 'é'.repeat(43)),
    altered(preview, 'number', '2'),
    altered(preview, 'repo', 'github.com/acme/other'),
    ...[...second.searchParams.keys()].map((name) => altered(first, name)),
    first.slice(0, -1),
    first.replace('/run?', '/preview?'),
    new URL('/', first).href,
  ];
  for (const url of forgeries) {
    const { statusCode, body } = await open(url);
    expect([url, statusCode]).toEqual([url, 403]);
    expect(body).not.toContain('payroll');
  }
  for (const url of [first, preview.href]) expect((await open(url)).body).toContain('payroll');
});

test('a link expires, no page renews it, and deleting the key revokes every link', async () => {
  const { deploy, propose, merge, statusOf, check, open, runFor, store } = pullScenario({ limits: { linkDays: 2 } });
  await deploy(bundle(jobs('a')));
  const { head } = await propose(bundle(jobs('a', 'b')));
  const url = `${statusOf(await merge(1)).url}`;
  expect((await open(`${check(head).url}`)).body).not.toContain('href=');
  await runFor(2 * DAY - MINUTE);
  expect((await open(url)).statusCode).toBe(200);
  await runFor(DAY);
  expect(await open(url)).toMatchObject({ statusCode: 410, body: expect.stringContaining('brickwright show') });

  const fresh = `${statusOf(await deploy(bundle(jobs('a')))).url}`;
  await store.delete('keys/links.json');
  expect((await open(fresh)).statusCode).toBe(403);
});

test('a link to a run that is no longer kept says so', async () => {
  const { deploy, statusOf, open, store } = pullScenario();
  const { url } = statusOf(await deploy(bundle(jobs('a'))));
  for (const key of await store.list('runs/')) await store.delete(key);
  expect((await open(`${url}`)).statusCode).toBe(404);
});

test("a huge plan's pages stay within Lambda's limit, with the totals, the delete and the way to the rest", async () => {
  const { deploy, propose, merge, statusOf, check, open } = pullScenario();
  await deploy(bundle(schemas('gold')));
  // Each `<` takes five bytes on a page.
  const description = '<'.repeat(100_000);
  const large = Object.fromEntries(
    Array.from({ length: 14 }, (_, index) => [`j${index}`, { name: 'j', description: reference('var.text') }]),
  );
  const { head } = await propose(bundle({ jobs: large }, { variables: { text: { default: description } } }));
  const { url } = statusOf(await merge(1));
  for (const link of [check(head).url, url]) {
    const page = await open(`${link}`);
    expect(Buffer.byteLength(JSON.stringify(page))).toBeLessThan(LAMBDA_RESPONSE_LIMIT);
    expect(textIn(page)).toMatch(
      /shortened to fit. For the rest, run ?brickwright.*14 to create, 1 to delete.*schemas.gold/,
    );
    expect(textIn(page)).toContain('(100002 characters)');
  }
});
