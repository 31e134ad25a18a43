import { expect, test } from 'vitest';
import { toBytes, toText } from '../../functions/core/bytes.ts';
import { MINUTE } from '../../functions/core/clock.ts';
import { bundle, jobs } from '../support/bundles.ts';
import { asRead, pullScenario, schemas } from '../support/pulls.ts';

const APPROVE = '/brickwright approve';
const payloadOf = ({ body }: { body: Uint8Array }) => JSON.parse(toText(body));

test('a forged webhook, of any size, gets 401 and causes no work', async () => {
  const { forge, deliver, store, queue } = pullScenario();
  forge.commit('main', bundle(jobs('a')));
  const [{ headers, body }] = forge.deliveries.splice(0);
  const signature = `${headers['x-hub-signature-256']}`;
  const forgeries = [
    { headers: { 'x-github-event': 'push' }, body },
    { headers: { ...headers, 'x-hub-signature-256': `sha256=${'0'.repeat(64)}` }, body },
    { headers: { 'x-gitea-event': 'push', 'x-gitea-signature': signature.slice(7) }, body },
    { headers, body: toBytes(toText(body).replace('main', 'evil')) },
    { headers, body: new Uint8Array(4 * 2 ** 20) },
  ];
  for (const forgery of forgeries) expect((await deliver(forgery)).statusCode).toBe(401);
  expect([forge.calls, await store.list(''), queue.isEmpty()]).toEqual([[], [], true]);
  expect((await deliver({ headers, body })).statusCode).toBe(200);
});

test('a signed webhook that lies about a commit deploys only what the branch holds', async () => {
  const { deploy, forge, deliver, signed, runUntilIdle, live } = pullScenario();
  await deploy(bundle(jobs('a')));
  forge.commit('unreviewed', bundle(jobs('intruder')));
  const lie = { ...payloadOf(forge.deliveries.splice(0)[0]), ref: 'refs/heads/main' };
  await deliver(signed('push', lie));
  await runUntilIdle();
  expect(live('jobs')).toMatchObject([{ name: 'a' }]);
});

test('a huge signed webhook is obeyed, and none of its bulk is queued or logged', async () => {
  const { deploy, propose, forge, deliver, signed, runUntilIdle, messages, logs } = pullScenario();
  await deploy(bundle(jobs('a')));
  await propose(bundle(jobs('b')));
  forge.comment(1, 'alice', '/brickwright help');
  const payload = payloadOf(forge.deliveries.splice(0)[0]);
  const bulk = 'x'.repeat(4 * 2 ** 20);
  payload.comment.body = `/brickwright ${bulk}`;
  expect((await deliver(signed('issue_comment', payload))).statusCode).toBe(202);
  expect((await deliver(signed('push', '['.repeat(2 ** 20)))).statusCode).toBe(400);
  await runUntilIdle();
  expect(forge.commentsOn(1).at(-1).body).toContain('is no command');
  expect(Math.max(...[...messages, ...logs].map((each) => JSON.stringify(each).length))).toBeLessThan(1000);
});

test('replaying every webhook of a history, backwards, writes nothing and changes no comment', async () => {
  const { deploy, propose, say, merge, forge, deliver, runUntilIdle, workspace, run } = pullScenario();
  const history: typeof forge.deliveries = [];
  const push = forge.deliveries.push.bind(forge.deliveries);
  forge.deliveries.push = (...more) => history.push(...more) && push(...more);
  await deploy(bundle(schemas('gold', 'silver')));
  await propose(bundle(schemas('silver')));
  await say(APPROVE);
  await merge(1);
  await say('/brickwright rerun');
  await deploy(bundle(schemas('gold', 'silver')));
  await deploy(bundle(schemas('silver')));
  const standing = async () => [workspace.writes().length, forge.commentsOn(1), await run()];
  const before = await standing();
  expect(before[2]).toMatchObject({ status: 'held' });

  for (const delivery of history.toReversed()) await deliver(delivery);
  await runUntilIdle();
  expect(await standing()).toEqual(before);
});

test.each([
  ['an approval does not cover a later plan', 'alice', bundle({})],
  ['a refused approval stays refused once its author may write', 'mallory', undefined],
])('when its webhook is replayed, %s', async (_, author, later) => {
  const { deploy, propose, amend, merge, forge, deliver, runFor, runUntilIdle, preview, run } = pullScenario();
  await deploy(bundle(schemas('gold', 'silver')));
  await propose(bundle(schemas('silver')));
  forge.comment(1, author, APPROVE);
  const [delivery] = forge.deliveries;
  await runFor(MINUTE);
  const reply = forge.commentsOn(1).at(-1);
  forge.writers.add(author);
  if (later) await amend(later);

  await deliver(delivery);
  await runUntilIdle();
  expect(asRead(preview())).toContain('Needs approval');
  expect(forge.commentsOn(1).at(-1)).toEqual(reply);
  await merge(1);
  expect(await run()).toMatchObject({ status: 'held' });
});
