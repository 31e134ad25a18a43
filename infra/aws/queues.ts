import { DAY, SECOND } from '../../functions/core/clock.ts';
import type { JsonObject } from '../../functions/core/json.ts';
import type { QueueName } from '../../functions/core/ports.ts';
import { type Fragment, ids, output, outputs, reference } from './cloudformation.ts';
import { type AnyQueueName, deadLettersOf, physicalQueueName, queueWiring } from './wiring.ts';

function queueResource(stack: string, name: AnyQueueName): JsonObject {
  const { fifo, visibilitySeconds, retentionDays, redrive } = queueWiring(name);
  return {
    Type: 'AWS::SQS::Queue',
    Properties: {
      QueueName: physicalQueueName(stack, name),
      // CloudFormation refuses `FifoQueue: false`.
      ...(fifo && { FifoQueue: true }),
      VisibilityTimeout: visibilitySeconds,
      MessageRetentionPeriod: (retentionDays * DAY) / SECOND,
      SqsManagedSseEnabled: true,
      RedrivePolicy: redrive && {
        deadLetterTargetArn: reference(ids.queue(redrive.to), 'Arn'),
        maxReceiveCount: redrive.maxReceives,
      },
    },
  };
}

export const queueWithDeadLetters = (stack: string, name: QueueName): Fragment => ({
  Resources: {
    [ids.queue(name)]: queueResource(stack, name),
    [ids.queue(deadLettersOf(name))]: queueResource(stack, deadLettersOf(name)),
  },
  Outputs: { [outputs.queueUrl(name)]: output(`The ${name} queue`, reference(ids.queue(name))) },
});
