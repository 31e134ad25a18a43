import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Emulator } from './emulator.ts';
import { ConnectionBroken } from './gateway.ts';

export interface ServedEmulator {
  readonly url: string;
  close(): Promise<void>;
}

async function respond(emulator: Emulator, request: IncomingMessage, response: ServerResponse): Promise<void> {
  try {
    const bytes = await buffer(request);
    if (emulator.latencyMs > 0) await sleep(emulator.latencyMs);
    const { status, headers, body } = emulator.handle({
      method: request.method ?? 'GET',
      url: `http://127.0.0.1:${request.socket.localPort}${request.url}`,
      headers: { authorization: request.headers.authorization, 'content-type': request.headers['content-type'] },
      body: bytes,
    });
    response.writeHead(status, headers).end(body);
  } catch (error) {
    if (error instanceof ConnectionBroken) request.socket.destroy();
    else response.writeHead(500).end(`The emulator failed: ${error}`);
  }
}

/** Serves on loopback. Port 0 picks a free one. */
export async function serveEmulator(emulator: Emulator, port = 0): Promise<ServedEmulator> {
  const server = createServer((request, response) => respond(emulator, request, response));
  // Closing idle connections would race with clients that reuse them, and look like a fault that nobody asked for.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, 'close');
    },
  };
}
