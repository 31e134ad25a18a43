import { type Clock, SECOND } from '../clock.ts';
import { WorkspaceApi } from './api.ts';
import { WorkspaceError } from './errors.ts';
import type { WorkspaceTransport } from './transport.ts';

/** The invocation is about to be stopped. Nothing was sent, and the next one can carry on. */
export class OutOfTime extends Error {
  constructor() {
    super('the function ran out of time');
  }
}

/** Long enough for one call to time out and for its outcome to be recorded. */
const RESERVE = 40 * SECOND;

/** What the writes made through an API came to. */
export interface Footprint {
  /** A write took effect, or may have. */
  touched: boolean;
  /** A write got no clear answer, and so may still land. */
  inDoubt: boolean;
}

interface Invocation {
  readonly clock: Clock;
  readonly deadline: number;
}

function fenced(transport: WorkspaceTransport, { clock, deadline }: Invocation): WorkspaceTransport {
  const lastCallAt = deadline - Math.min(RESERVE, (deadline - clock.now()) / 2);
  return {
    host: transport.host,
    send: (request) => (clock.now() > lastCallAt ? Promise.reject(new OutOfTime()) : transport.send(request)),
  };
}

/** An API that sends nothing once the lease is nearly over, and notes what its writes came to. */
export function leasedApi(
  transport: WorkspaceTransport,
  invocation: Invocation,
): { api: WorkspaceApi; footprint: Readonly<Footprint> } {
  const inner = fenced(transport, invocation);
  const footprint: Footprint = { touched: false, inDoubt: false };
  const send: WorkspaceTransport['send'] = async (request) => {
    if (request.method === 'GET') return inner.send(request);
    try {
      const answer = await inner.send(request);
      footprint.touched = true;
      return answer;
    } catch (error) {
      if (error instanceof WorkspaceError && error.details.verdict === 'unknown') {
        footprint.touched = footprint.inDoubt = true;
      }
      throw error;
    }
  };
  return { api: new WorkspaceApi({ host: transport.host, send }), footprint };
}

/** An API that cannot write, for previews, plans and drift checks. */
export function readOnlyApi(transport: WorkspaceTransport, invocation: Invocation): WorkspaceApi {
  const inner = fenced(transport, invocation);
  return new WorkspaceApi({
    host: transport.host,
    send: (request) =>
      request.method === 'GET'
        ? inner.send(request)
        : Promise.reject(new Error(`a plan may not write to a workspace: ${request.method} ${request.path}`)),
  });
}
