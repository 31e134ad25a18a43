import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gitEnvironment } from './bare-git.ts';

/** Anyone on this machine may push. Nothing is ever collected, so a commit can be fetched after a force push. */
const SETTINGS = ['http.receivepack=true', 'uploadpack.allowAnySHA1InWant=true', 'receive.autogc=false'];

/** Answers a clone, fetch or push by running `git http-backend` as a CGI program. */
export async function serveGit(root: string, path: string, query: string, request: IncomingMessage): Promise<Response> {
  const backend = spawn('git', [...SETTINGS.flatMap((setting) => ['-c', setting]), 'http-backend'], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: {
      ...gitEnvironment(),
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: request.headers['git-protocol']?.toString(),
      PATH_INFO: path,
      QUERY_STRING: query,
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    },
  });
  // git stops reading when it refuses a request, and waits for ever if the client goes away.
  backend.stdin.on('error', () => request.resume());
  request.on('error', () => backend.stdin.end()).pipe(backend.stdin);
  const [output] = await Promise.all([buffer(backend.stdout), once(backend, 'close')]);

  const end = output.indexOf('\r\n\r\n');
  if (end < 0) throw new Error('git http-backend gave no answer');
  const lines = output.subarray(0, end).toString().split('\r\n');
  const headers = new Headers(lines.map((line) => line.split(/: (.*)/, 2)));
  const status = Number.parseInt(headers.get('status') ?? '200', 10);
  headers.delete('status');
  return new Response(output.subarray(end + 4), { status, headers });
}
