import { type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

/** Tries for up to a minute, as much of what a real server does happens in the background. */
export async function eventually<T>(attempt: () => T | Promise<T>): Promise<T> {
  for (const giveUpAt = Date.now() + 60_000; ; await setTimeout(150)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > giveUpAt) throw error;
    }
  }
}

/** Starts a server, and waits until `readyUrl` answers. Gives a way to stop it, with any workers that it has. */
export async function startServer(program: string, args: string[], readyUrl: string, options: SpawnOptions = {}) {
  const server = spawn(program, args, { ...options, stdio: 'ignore', detached: true });
  await once(server, 'spawn');
  const exited = once(server, 'exit');
  async function stop() {
    if (server.pid && server.exitCode === null && server.signalCode === null) process.kill(-server.pid, 'SIGKILL');
    await exited;
  }
  await eventually(async () => {
    if (!(await fetch(readyUrl)).ok) throw new Error(`${program} is not ready at ${readyUrl}`);
  }).catch(async (error) => {
    await stop();
    throw error;
  });
  return stop;
}
