import type { ScheduledEvent, SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { type Connect, connectServices, type Instance, onLambda } from './adapters/aws/instance.ts';
import type { Handler } from './adapters/aws/middy.ts';
import { queueHandler } from './adapters/aws/queue-events.ts';
import { handleDeadLetter } from './core/engine/sweep/dead-letters.ts';
import { sweep } from './core/engine/sweep/sweep.ts';
import type { Services } from './core/ports.ts';

type SweeperHandler = Handler<SQSEvent | ScheduledEvent, SQSBatchResponse | undefined>;

export function createHandler(connect: Connect<Services>): SweeperHandler {
  const onDeadLetters = queueHandler(connect, async (services, { queue, bodies }) => {
    for (const body of bodies) await handleDeadLetter(services, queue, body);
  });
  return async (event, context) => {
    if ('Records' in event) return onDeadLetters(event, context);
    await sweep(await connect(context));
    return undefined;
  };
}

export const start = (instance: Instance): SweeperHandler => createHandler(connectServices(instance));

export const handler = onLambda(start);
