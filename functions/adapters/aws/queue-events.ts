import sqsPartialBatchFailure from '@middy/sqs-partial-batch-failure';
import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { QUEUE_NAMES, type QueueName, type Services } from '../../core/ports.ts';
import type { Connect } from './instance.ts';
import { errorFields, type Handler, lambda } from './middy.ts';

export type QueueHandler = Handler<SQSEvent, SQSBatchResponse>;

/** Messages that succeed or fail together: one from a standard queue, or all of one group from a FIFO queue. */
export interface Work {
  /** For a dead letter, the queue that it died in. */
  readonly queue: QueueName;
  readonly bodies: [string, ...string[]];
  /** That of the first message. It stays the same when the message is delivered again. */
  readonly messageId: string;
}

/** Does a batch's units of work side by side. The records of those that throw are delivered again. */
export function queueHandler<Given extends Services>(
  connect: Connect<Given>,
  handle: (services: Given, work: Work) => Promise<unknown>,
): QueueHandler {
  // Its `onError` is left out, since it would hide a function that cannot start from Lambda's error metric.
  const { after } = sqsPartialBatchFailure({ logger: () => {} });
  const handler = lambda<SQSEvent, unknown>()
    .use({ after })
    .handler(async ({ Records }, context) => {
      const services = await connect(context);
      const attempt = async (first: SQSRecord): Promise<void> => {
        const queue = queueOf(first);
        const others = Records.filter((record) => record !== first && unitOf(record) === unitOf(first));
        try {
          await handle(services, {
            queue,
            messageId: first.messageId,
            bodies: [first.body, ...others.map(({ body }) => body)],
          });
        } catch (error) {
          const receives = Number(first.attributes.ApproximateReceiveCount);
          services.log.error('a message failed, and will be delivered again', {
            queue,
            messageId: first.messageId,
            receives,
            ...errorFields(error),
          });
          services.log.count('MessagesFailed');
          throw error;
        }
      };
      const attempts = new Map<string, Promise<void>>();
      for (const record of Records) if (!attempts.has(unitOf(record))) attempts.set(unitOf(record), attempt(record));
      return Promise.allSettled(Records.map((record) => attempts.get(unitOf(record))));
    });
  // The middleware turns the outcomes into Lambda's list of failures, which its types cannot say.
  return handler as QueueHandler;
}

const unitOf = ({ eventSourceARN, attributes, messageId }: SQSRecord): string =>
  (eventSourceARN.endsWith('.fifo') ? attributes.MessageGroupId : undefined) ?? messageId;

function queueOf({ eventSourceARN }: SQSRecord): QueueName {
  const name = eventSourceARN.replace(/(-dead-letters)?(\.fifo)?$/, '');
  const queue = QUEUE_NAMES.find((candidate) => name.endsWith(`-${candidate}`));
  if (!queue) throw new Error(`${eventSourceARN} is not one of the stack's queues`);
  return queue;
}
