import { LONGEST_DELAY_SECONDS, type OutgoingMessage, type QueueName } from '../../core/ports.ts';

/** For one message, and also for all the messages of a batch together. */
export const MAX_BATCH_BYTES = 2 ** 20;
export const MAX_BATCH_MESSAGES = 10;

/** Whole seconds within SQS's limit. A message that comes early is harmless, since its record holds the due time. */
export const delayOf = ({ delaySeconds = 0 }: OutgoingMessage): number =>
  Math.min(Math.max(Math.ceil(delaySeconds), 0), LONGEST_DELAY_SECONDS);

/** Throws for a message that SQS would refuse, before any of its batch is sent. */
export function checkMessage(queue: QueueName, fifo: boolean, message: OutgoingMessage): void {
  const bytes = Buffer.byteLength(message.body);
  if (bytes === 0 || bytes > MAX_BATCH_BYTES) {
    throw new Error(`the ${queue} queue cannot take a message of ${bytes} bytes`);
  }
  if (fifo && !message.group) throw new Error(`a message for the ${queue} queue needs a group`);
  if (fifo && delayOf(message) > 0) throw new Error(`a message for the ${queue} queue cannot be delayed`);
}
