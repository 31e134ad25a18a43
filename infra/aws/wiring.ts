import { QUEUE_NAMES, type QueueName } from '../../functions/core/ports.ts';
import { type StoreAccess, storeAccessOf } from './store-access.ts';

// The one description of the stack. The CloudFormation template and the local stack are both made from it.

export type DeadLetterQueueName = `${QueueName}-dead-letters`;
export type AnyQueueName = QueueName | DeadLetterQueueName;

export const deadLettersOf = (queue: QueueName): DeadLetterQueueName => `${queue}-dead-letters`;

export const ALL_QUEUE_NAMES: readonly AnyQueueName[] = [...QUEUE_NAMES, ...QUEUE_NAMES.map(deadLettersOf)];

export interface EventSource {
  readonly queue: AnyQueueName;
  readonly batchSize: number;
  /** Set on the event source: reserved concurrency would throttle messages already received, and use up their receives. */
  readonly maxConcurrency: number;
}

export interface FunctionWiring {
  readonly description: string;
  /** Its handler's file in functions/, without the extension. */
  readonly file: string;
  /** Short, because the work of a crashed invocation waits this long for another. */
  readonly timeoutSeconds: number;
  readonly memoryMb: number;
  readonly hasUrl?: boolean;
  readonly everyMinutes?: number;
  readonly sources: readonly EventSource[];
  readonly sends: readonly QueueName[];
  readonly store: StoreAccess;
  /** Whose credentials it may read. No function has both. */
  readonly credentials?: 'forges' | 'workspaces';
  readonly startsBuilds?: boolean;
  readonly alerts?: boolean;
  readonly linksToPages?: boolean;
}

export const FUNCTION_NAMES = [
  'webhook',
  'requests',
  'planner',
  'apply',
  'files',
  'reporter',
  'sweeper',
  'page',
] as const;
export type FunctionName = (typeof FUNCTION_NAMES)[number];

export const FUNCTIONS: Readonly<Record<FunctionName, FunctionWiring>> = {
  webhook: {
    description: 'Checks each webhook, and stores the bundles that a push changed',
    file: 'webhook',
    timeoutSeconds: 10,
    memoryMb: 1024,
    hasUrl: true,
    sources: [],
    sends: ['requests', 'plan', 'preview', 'report'],
    store: storeAccessOf('webhook'),
    credentials: 'forges',
  },
  requests: {
    description: 'Does what a webhook had no time for, and what people ask for',
    file: 'requests',
    timeoutSeconds: 180,
    memoryMb: 1024,
    sources: [{ queue: 'requests', batchSize: 1, maxConcurrency: 10 }],
    sends: ['requests', 'plan', 'preview', 'report'],
    store: storeAccessOf('requests'),
    credentials: 'forges',
  },
  planner: {
    description: 'Plans runs and previews, and queues the changes that are ready',
    file: 'planner',
    timeoutSeconds: 300,
    memoryMb: 1024,
    sources: [
      { queue: 'plan', batchSize: 10, maxConcurrency: 20 },
      { queue: 'preview', batchSize: 1, maxConcurrency: 5 },
    ],
    sends: [...QUEUE_NAMES],
    store: storeAccessOf('planner'),
    startsBuilds: true,
    credentials: 'workspaces',
  },
  apply: {
    description: 'Takes one step of a change to a resource',
    file: 'apply',
    timeoutSeconds: 120,
    memoryMb: 512,
    sources: [{ queue: 'apply', batchSize: 10, maxConcurrency: 20 }],
    sends: ['apply', 'files', 'plan', 'report'],
    store: storeAccessOf('apply'),
    credentials: 'workspaces',
  },
  files: {
    description: 'Uploads or removes one batch of files',
    file: 'apply',
    timeoutSeconds: 240,
    memoryMb: 1536,
    sources: [{ queue: 'files', batchSize: 1, maxConcurrency: 10 }],
    sends: ['apply', 'files', 'plan', 'report'],
    store: storeAccessOf('files'),
    credentials: 'workspaces',
  },
  reporter: {
    description: 'Writes commit statuses, pull request comments and alerts',
    file: 'reporter',
    timeoutSeconds: 60,
    memoryMb: 512,
    sources: [{ queue: 'report', batchSize: 10, maxConcurrency: 5 }],
    sends: ['requests', 'report'],
    store: storeAccessOf('reporter'),
    credentials: 'forges',
    alerts: true,
    linksToPages: true,
  },
  sweeper: {
    description: 'Settles dead letters, and wakes whatever went quiet',
    file: 'sweeper',
    timeoutSeconds: 120,
    memoryMb: 512,
    everyMinutes: 5,
    sources: QUEUE_NAMES.map((queue) => ({ queue: deadLettersOf(queue), batchSize: 1, maxConcurrency: 2 })),
    sends: [...QUEUE_NAMES],
    store: storeAccessOf('sweeper'),
  },
  page: {
    description: 'Shows a run to whoever has its link',
    file: 'page',
    timeoutSeconds: 20,
    memoryMb: 512,
    hasUrl: true,
    sources: [],
    sends: [],
    store: storeAccessOf('page'),
  },
};

export interface QueueWiring {
  readonly fifo: boolean;
  readonly visibilitySeconds: number;
  readonly retentionDays: number;
  /** Where a message goes once it has been received `maxReceives` times. */
  readonly redrive?: { readonly to: DeadLetterQueueName; readonly maxReceives: number };
}

const FIFO_QUEUES: readonly QueueName[] = ['plan', 'report'];

/** Covers a cold start and a lease's margin, so that function timeout < lease < visibility timeout. */
const VISIBILITY_MARGIN_SECONDS = 30;

function consumerOf(queue: AnyQueueName): FunctionWiring {
  const consumer = Object.values(FUNCTIONS).find(({ sources }) => sources.some((source) => source.queue === queue));
  if (!consumer) throw new Error(`no function reads the ${queue} queue`);
  return consumer;
}

export function queueWiring(name: AnyQueueName): QueueWiring {
  const fifo = FIFO_QUEUES.some((queue) => name === queue || name === deadLettersOf(queue));
  const visibilitySeconds = consumerOf(name).timeoutSeconds + VISIBILITY_MARGIN_SECONDS;
  const queue = QUEUE_NAMES.find((candidate) => candidate === name);
  // A dead letter keeps the time at which it was first sent, so its queue must keep it for longer.
  if (!queue) return { fifo, visibilitySeconds, retentionDays: 14 };
  return { fifo, visibilitySeconds, retentionDays: 4, redrive: { to: deadLettersOf(queue), maxReceives: 5 } };
}

/** The name that SQS knows a queue by. */
export const physicalQueueName = (stack: string, queue: AnyQueueName): string =>
  `${stack}-${queue}${queueWiring(queue).fifo ? '.fifo' : ''}`;
