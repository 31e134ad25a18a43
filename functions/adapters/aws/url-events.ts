import httpHeaderNormalizer from '@middy/http-header-normalizer';
import type { LambdaFunctionURLEvent } from 'aws-lambda';
import type { Services } from '../../core/ports.ts';
import type { Connect } from './instance.ts';
import { errorFields, type Handler, lambda } from './middy.ts';

export interface UrlResponse {
  readonly statusCode: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

export type UrlHandler = Handler<LambdaFunctionURLEvent, UrlResponse>;

/** Pages show text from repositories, and their address is their only key: no script, no cache, no referrer. */
const SAFE_HEADERS = {
  'content-security-policy':
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'cache-control': 'no-store',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

export const respond = (statusCode: number, type: 'text/plain' | 'text/html', body: string): UrlResponse => ({
  statusCode,
  headers: { ...SAFE_HEADERS, 'content-type': `${type}; charset=utf-8` },
  body,
});

/** The bytes as they were sent, which a signature is made over. */
export const bodyOf = ({ body = '', isBase64Encoded }: LambdaFunctionURLEvent): Uint8Array =>
  Buffer.from(body, isBase64Encoded ? 'base64' : 'utf8');

/** A public URL. What went wrong goes to the log, and the caller is told only where to look. */
export function urlHandler<Given extends Services>(
  method: 'GET' | 'POST',
  connect: Connect<Given>,
  handle: (services: Given, event: LambdaFunctionURLEvent) => Promise<UrlResponse>,
): UrlHandler {
  return lambda<LambdaFunctionURLEvent, UrlResponse>()
    .use(httpHeaderNormalizer())
    .handler(async (event, context) => {
      if (event.requestContext.http.method !== method) {
        const refusal = respond(405, 'text/plain', `This address takes only ${method} requests.\n`);
        return { ...refusal, headers: { ...refusal.headers, allow: method } };
      }
      const services = await connect(context);
      try {
        return await handle(services, event);
      } catch (error) {
        services.log.error('a request failed', errorFields(error));
        return respond(
          500,
          'text/plain',
          `Something went wrong. Look for ${context.awsRequestId} in the log of ${context.functionName}.\n`,
        );
      }
    });
}
