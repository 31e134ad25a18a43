import { randomUUID } from 'node:crypto';
import { SendMessageBatchCommand, type SendMessageBatchRequestEntry, SQSClient } from '@aws-sdk/client-sqs';
import { sha256 } from '../../core/bytes.ts';
import type { OutgoingMessage, Queue, QueueName } from '../../core/ports.ts';
import { type AwsAccount, clientConfig } from './clients.ts';
import { checkMessage, delayOf, MAX_BATCH_BYTES, MAX_BATCH_MESSAGES } from './queue-limits.ts';

export type QueueUrls = Readonly<Record<QueueName, string>>;

type Entry = SendMessageBatchRequestEntry;

const ATTEMPTS = 3;

export class SqsQueue implements Queue {
  readonly #client: SQSClient;

  constructor(
    private readonly urls: QueueUrls,
    account: AwsAccount = {},
  ) {
    this.#client = new SQSClient({ ...clientConfig(account), useQueueUrlAsEndpoint: false });
  }

  async send(queue: QueueName, messages: readonly OutgoingMessage[]): Promise<void> {
    const fifo = this.urls[queue].endsWith('.fifo');
    for (const message of messages) checkMessage(queue, fifo, message);
    const batches = inBatches(messages.map((message, index) => entryFor(message, `${index}`, fifo)));
    if (fifo) for (const batch of batches) await this.#sendBatch(queue, batch);
    else await Promise.all(batches.map((batch) => this.#sendBatch(queue, batch)));
  }

  /** SQS answers 200 even when it took only some of a batch. */
  async #sendBatch(queue: QueueName, entries: Entry[], attempt = 1): Promise<void> {
    const command = new SendMessageBatchCommand({ QueueUrl: this.urls[queue], Entries: entries });
    const { Failed: failed = [] } = await this.#client.send(command);
    const failure = failed.find(({ SenderFault }) => SenderFault) ?? failed[0];
    if (!failure) return;
    if (failure.SenderFault || attempt === ATTEMPTS) {
      throw new Error(`the ${queue} queue refused ${failed.length} of ${entries.length} messages: ${failure.Code}`);
    }
    const again = entries.filter((entry) => failed.some(({ Id }) => Id === entry.Id));
    await this.#sendBatch(queue, again, attempt + 1);
  }
}

function entryFor(message: OutgoingMessage, id: string, fifo: boolean): Entry {
  const entry = { Id: id, MessageBody: message.body };
  if (!fifo) return { ...entry, DelaySeconds: delayOf(message) };
  // With a repeated id, SQS would silently drop a second wake-up for five minutes.
  return { ...entry, MessageGroupId: groupIdOf(message.group ?? ''), MessageDeduplicationId: randomUUID() };
}

/** A group's id is at most 128 ASCII letters, digits and punctuation marks; a bundle's name can be anything. */
const groupIdOf = (group: string): string => (/^[!-~]{1,128}$/.test(group) ? group : sha256(group));

function inBatches(entries: readonly Entry[]): Entry[][] {
  const batches: Entry[][] = [];
  let bytes = 0;
  for (const entry of entries) {
    const size = Buffer.byteLength(entry.MessageBody ?? '');
    const last = batches.at(-1);
    if (last && last.length < MAX_BATCH_MESSAGES && bytes + size <= MAX_BATCH_BYTES) {
      last.push(entry);
      bytes += size;
    } else {
      batches.push([entry]);
      bytes = size;
    }
  }
  return batches;
}
