import { connectForges } from './adapters/aws/connect-forges.ts';
import { type Connect, onLambda } from './adapters/aws/instance.ts';
import { type QueueHandler, queueHandler } from './adapters/aws/queue-events.ts';
import { handleRequest } from './core/engine/requests/handle.ts';
import type { ForgeAccess, Services } from './core/ports.ts';

export const createHandler = (connect: Connect<Services & ForgeAccess>): QueueHandler =>
  queueHandler(connect, (services, { bodies: [body] }) => handleRequest(services, body));

export const handler = createHandler(onLambda(connectForges));
