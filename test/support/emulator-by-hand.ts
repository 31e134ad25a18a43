import { parseJson, stringifyJson } from '../../functions/core/json.ts';
import { createEmulator } from '../../infra/emulator/emulator.ts';

export const HOME = '/Users/tester@databricks.com';

/** An emulator on a clock of its own, with calls whose paths start after `/api/`. */
export function emulatorByHand(options = {}) {
  let now = Date.UTC(2026, 5, 1);
  const emulator = createEmulator({ clock: { now: () => now }, ...options });
  const send = (method, path, body = '', token = 'token') =>
    emulator.handle({
      method,
      url: `/api/${path}`,
      headers: { authorization: `Bearer ${token}` },
      body: typeof body === 'string' ? body : stringifyJson(body),
    });
  const ok = (method) => (path, body) => emulator.call(method, `/api/${path}`, body);
  return {
    emulator,
    send,
    get: ok('GET'),
    post: ok('POST'),
    put: ok('PUT'),
    patch: ok('PATCH'),
    remove: ok('DELETE'),
    /** The answer's status and error code, such as `400 INVALID_STATE`, or just `200`. */
    outcome(...request) {
      const { status, body } = send(...request);
      return status === 200 ? '200' : `${status} ${parseJson(body).error_code}`;
    },
    pass(seconds) {
      now += seconds * 1000;
    },
    names: () => emulator.inventory().map(({ name }) => name),
  };
}
