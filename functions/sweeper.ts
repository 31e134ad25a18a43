import type { ScheduledEvent, SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { type Connect, connectServices, onLambda } from './adapters/aws/instance.ts';
import type { Handler } from './adapters/aws/middy.ts';
import { queueHandler } from './adapters/aws/queue-events.ts';
import { handleDeadLetter } from './core/engine/sweep/dead-letters.ts';
import { sweep } from './core/engine/sweep/sweep.ts';
import type { Services } from './core/ports.ts';

export function createHandler(
  connect: Connect<Services>,
): Handler<SQSEvent | ScheduledEvent, SQSBatchResponse | undefined> {
  const onDeadLetters = queueHandler(connect, async (services, { queue, bodies }) => {
    for (const body of bodies) await handleDeadLetter(services, queue, body);
  });
  return async (event, context) => {
    if ('Records' in event) return onDeadLetters(event, context);
    await sweep(await connect(context));
    return undefined;
  };
}

export const handler = createHandler(onLambda(connectServices));
