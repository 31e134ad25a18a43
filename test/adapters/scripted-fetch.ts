export interface Sent {
  readonly method: string;
  readonly url: string;
  readonly headers: Record<string, string>;
  readonly body: unknown;
  readonly redirect: RequestInit['redirect'];
}

type Answer = Response | Error | 'silence';

/** A `fetch` that notes each request, and answers as `answer` says. It reaches no network. */
export function mockFetch(answer: (request: Sent) => Answer) {
  const sent: Sent[] = [];
  async function fetch(url: string, { method = 'GET', headers, body, redirect, signal }: RequestInit) {
    const request = { method, url, headers: Object.fromEntries(new Headers(headers)), body, redirect };
    sent.push(request);
    const given = answer(request);
    if (given instanceof Error) throw given;
    if (given !== 'silence') return given;
    return new Promise<Response>((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)));
  }
  return { fetch, sent };
}

/** Gives these answers in turn. */
export const scriptedFetch = (...answers: Answer[]) =>
  mockFetch(({ method, url }) => answers.shift() ?? new Error(`no answer is left for ${method} ${url}`));

export const json = (body: unknown, status = 200, headers: Record<string, string> = {}) =>
  Response.json(body, { status, headers });

export const redirect = (location: string, status = 302) => new Response(null, { status, headers: { location } });

/** As Node's `fetch` fails. */
export const networkError = (code: string) =>
  new TypeError('fetch failed', { cause: Object.assign(new Error(`connect ${code}`), { code }) });

export const failureOf = (call: Promise<unknown>) =>
  call.then(
    () => Promise.reject(new Error('the call succeeded')),
    (error) => error,
  );
