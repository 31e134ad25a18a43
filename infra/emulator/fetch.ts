import { setTimeout as sleep } from 'node:timers/promises';
import type { EmulatorRequest, EmulatorResponse } from './call.ts';
import { ConnectionBroken } from './gateway.ts';

async function toRequest(input: string | URL | Request, init: RequestInit = {}): Promise<EmulatorRequest> {
  const { method = 'GET', body = undefined } = init;
  // Building a Request costs more than most calls do, so the usual case goes without.
  if (!(input instanceof Request) && (body === undefined || typeof body === 'string' || body instanceof Uint8Array)) {
    return { method, url: `${input}`, headers: Object.fromEntries(new Headers(init.headers)), body };
  }
  const request = new Request(input, init);
  const bytes = new Uint8Array(await request.arrayBuffer());
  return { method: request.method, url: request.url, headers: Object.fromEntries(request.headers), body: bytes };
}

/** A `fetch` that answers in process, and fails as Node's does when a connection breaks. */
export function fetchFrom(handle: (request: EmulatorRequest) => EmulatorResponse, latencyMs = 0): typeof fetch {
  return async (input, init) => {
    const request = await toRequest(input, init);
    if (latencyMs > 0) await sleep(latencyMs);
    init?.signal?.throwIfAborted();
    try {
      const { status, headers, body } = handle(request);
      return new Response(request.method === 'HEAD' ? null : body, { status, headers });
    } catch (error) {
      throw error instanceof ConnectionBroken ? new TypeError('fetch failed', { cause: error }) : error;
    }
  };
}
