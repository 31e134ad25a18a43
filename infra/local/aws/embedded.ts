import type { IncomingMessage } from 'node:http';
import { register } from 'node:module';
import { buffer } from 'node:stream/consumers';
import type { buildApp } from 'fauxqs';
import * as z from 'zod';
import { lazily } from '../../../functions/adapters/aws/clients.ts';
import { messageOf, Refusal } from '../../../functions/core/errors.ts';
import { type AnyQueueName, physicalQueueName } from '../../aws/wiring.ts';
import { LOCAL, silenceSdkWarning } from '../account.ts';

export type EmbeddedApp = ReturnType<typeof buildApp>;

/** fauxqs imports `node:sqlite` for a feature that is not used here. Node 20 lacks it, and later ones warn of it. */
const WITHOUT_SQLITE = `export const resolve = (name, context, next) =>
  name === 'node:sqlite' && context.parentURL.includes('fauxqs')
    ? { url: 'data:text/javascript,export class DatabaseSync {}', shortCircuit: true }
    : next(name, context);`;

const loadFauxqs = lazily(() => {
  register(`data:text/javascript,${encodeURIComponent(WITHOUT_SQLITE)}`);
  return import('fauxqs');
});

const Message = z.object({ messageGroupId: z.string().optional(), delayUntil: z.number().optional() });
const Contents = z.object({
  ready: z.array(Message),
  delayed: z.array(Message),
  inflight: z.array(z.object({ message: Message, receiptHandle: z.string(), visibilityDeadline: z.number() })),
});
export type QueueContents = z.infer<typeof Contents>;

export interface EmbeddedAws {
  readonly endpoint: string;
  /** Looks at a queue without receiving from it. */
  inspect(queue: AnyQueueName): Promise<QueueContents>;
  close(): Promise<void>;
}

interface EmbeddedOptions {
  readonly port?: number;
  /** Adds to the server before it listens. */
  extend?(app: EmbeddedApp): void;
}

/** S3 and SQS on loopback, empty and in memory. */
export async function startEmbeddedAws({ port = 0, extend }: EmbeddedOptions = {}): Promise<EmbeddedAws> {
  silenceSdkWarning();
  const app = (await loadFauxqs()).buildApp({ logger: false });
  // Its own parser stops at 11 MiB, and a bundle's file can be larger.
  app.addContentTypeParser('*', (_request: unknown, body: IncomingMessage) => buffer(body));
  // Closing idle connections would race with clients that reuse them.
  app.server.keepAliveTimeout = 0;
  extend?.(app);
  const endpoint = await app.listen({ host: '127.0.0.1', port }).catch((error: unknown) => {
    throw new Refusal(`S3 and SQS cannot listen on port ${port}: ${messageOf(error)}`, 'Choose another port.');
  });
  return {
    endpoint,
    async inspect(queue) {
      const answer = await app.inject(`/_fauxqs/queues/${physicalQueueName(LOCAL.stack, queue)}`);
      return z.object({ messages: Contents }).parse(answer.json()).messages;
    },
    close: () => app.close(),
  };
}
