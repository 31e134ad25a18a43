import { type Connect, connectServices, type Instance, onLambda } from './adapters/aws/instance.ts';
import { respond, type UrlHandler, urlHandler } from './adapters/aws/url-events.ts';
import { servePage } from './core/engine/page/serve.ts';
import type { Services } from './core/ports.ts';

export const createHandler = (connect: Connect<Services>): UrlHandler =>
  urlHandler('GET', connect, async (services, { rawPath, queryStringParameters = {} }) => {
    const { status, html } = await servePage(services, rawPath, queryStringParameters);
    return respond(status, 'text/html', html);
  });

export const start = (instance: Instance): UrlHandler => createHandler(connectServices(instance));

export const handler = onLambda(start);
