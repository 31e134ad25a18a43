import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { queueUrlsFrom } from '../../../functions/adapters/aws/environment.ts';
import { identityToken } from '../../../functions/adapters/aws/on-demand/identity-token.ts';
import { S3Store } from '../../../functions/adapters/aws/s3-store.ts';
import { AwsSecrets } from '../../../functions/adapters/aws/secrets.ts';
import { SqsQueue } from '../../../functions/adapters/aws/sqs-queue.ts';
import { toBytes } from '../../../functions/core/bytes.ts';
import { MINUTE } from '../../../functions/core/clock.ts';
import { localAccount } from '../../../infra/local/account.ts';

// Answers that AWS can give, and the embedded server never does.

type Answer = [status: number, body: string | object];

async function awsAnswering(...answers: Answer[]) {
  const requests: { url?: string; body: string }[] = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, body: await text(request) });
    const [status, body] = answers.shift() ?? [400, 'no answer is left'];
    response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  const account = localAccount(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  const queue = new SqsQueue(
    queueUrlsFrom((name) => `${account.endpoint}/0/${name}`),
    account,
  );
  return { account, requests, queue, store: new S3Store('bucket', account) };
}

const s3Error = (status: number, code: string): Answer => [status, `<Error><Code>${code}</Code></Error>`];
const sent = (...failed: object[]): Answer => [200, { Successful: [], Failed: failed }];

test('a conditional write that raced another is lost, and a plain one fails', async () => {
  const conflict = s3Error(409, 'ConditionalRequestConflict');
  const { store } = await awsAnswering(conflict, s3Error(404, 'NoSuchKey'), conflict);
  expect(await store.put('a', toBytes('x'), 'absent')).toBeUndefined();
  expect(await store.put('a', toBytes('x'), { etag: '"1"' })).toBeUndefined();
  await expect(store.put('a', toBytes('x'))).rejects.toThrow('cannot write a in S3: 409 ConditionalRequestConflict');
});

test('an object that may not be read is never taken for an absent one', async () => {
  const { store } = await awsAnswering(s3Error(403, 'AccessDenied'), [403, '']);
  await expect(store.get('state/a.json')).rejects.toThrow(/state\/a\.json.*AccessDenied/);
  await expect(store.has('state/a.json')).rejects.toThrow(/state\/a\.json.*403/);
});

test('a list follows its pages', async () => {
  const page = (key: string, more = ''): Answer => [
    200,
    `<ListBucketResult><Contents><Key>${key}</Key></Contents>${more}</ListBucketResult>`,
  ];
  const { store, requests } = await awsAnswering(
    page('a', '<NextContinuationToken>t</NextContinuationToken>'),
    page('b'),
  );
  expect(await store.list('')).toEqual(['a', 'b']);
  expect(requests[1].url).toContain('continuation-token=t');
});

test('of a batch that SQS took only in part, the rest is sent again, with a delay that it accepts', async () => {
  const { queue, requests } = await awsAnswering(sent({ Id: '1', SenderFault: false, Code: 'InternalError' }), sent());
  await queue.send('apply', [{ body: 'a' }, { body: 'b', delaySeconds: 5000 }]);
  expect(JSON.parse(requests[1].body).Entries).toEqual([{ Id: '1', MessageBody: 'b', DelaySeconds: 900 }]);
});

test.each([
  [true, 1],
  [false, 3],
])('a message that SQS keeps refusing is an error (our fault: %s, tries: %i)', async (SenderFault, tries) => {
  const { queue, requests } = await awsAnswering(...Array(5).fill(sent({ Id: '0', SenderFault, Code: 'Nope' })));
  await expect(queue.send('apply', [{ body: 'a' }])).rejects.toThrow('the apply queue refused 1 of 1 messages: Nope');
  expect(requests).toHaveLength(tries);
});

test('a secret is kept for five minutes, and a failure to read it is not kept', async () => {
  const value = (Value: string): Answer => [200, { Parameter: { Value } }];
  const { account } = await awsAnswering([400, { __type: 'AccessDeniedException' }], value('old'), value('new'));
  let now = 0;
  const secrets = new AwsSecrets({ now: () => now }, account);
  await expect(secrets.read('/prod')).rejects.toMatchObject({ hint: expect.stringContaining('aws.secretKeys') });
  expect(await Promise.all([secrets.read('/prod'), secrets.read('/prod')])).toEqual(['old', 'old']);
  now = 5 * MINUTE;
  expect(await secrets.read('/prod')).toBe('new');
});

test('an identity token is asked for by audience, and an account that issues none says how to allow it', async () => {
  const result = '<GetWebIdentityTokenResult><WebIdentityToken>jwt</WebIdentityToken></GetWebIdentityTokenResult>';
  const disabled =
    '<ErrorResponse><Error><Code>OutboundWebIdentityFederationDisabledException</Code></Error></ErrorResponse>';
  const { account, requests } = await awsAnswering(
    [200, `<GetWebIdentityTokenResponse>${result}</GetWebIdentityTokenResponse>`],
    [403, disabled],
    [403, '<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>'],
  );
  expect(await identityToken(account, 'account-1')).toBe('jwt');
  expect(requests[0].body).toContain('Audience.member.1=account-1');
  await expect(identityToken(account, 'a')).rejects.toThrow('does not issue identity tokens');
  await expect(identityToken(account, 'a')).rejects.toMatchObject({ hint: expect.stringContaining('Boundary') });
});
