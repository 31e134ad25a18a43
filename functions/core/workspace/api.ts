import { toText } from '../bytes.ts';
import { asObjects, asText, isObject, type Json, type JsonObject, jsonIn } from '../json.ts';
import { WorkspaceError } from './errors.ts';
import type { Query, WorkspaceRequest, WorkspaceTransport } from './transport.ts';

/** JSON calls to a workspace. */
export class WorkspaceApi {
  constructor(readonly transport: WorkspaceTransport) {}

  get(path: string, query?: Query): Promise<JsonObject> {
    return this.#call({ method: 'GET', path, query });
  }

  post(path: string, body?: WorkspaceRequest['body'], query?: Query): Promise<JsonObject> {
    return this.#call({ method: 'POST', path, body, query });
  }

  put(path: string, body?: WorkspaceRequest['body'], query?: Query): Promise<JsonObject> {
    return this.#call({ method: 'PUT', path, body, query });
  }

  patch(path: string, body?: Json, query?: Query): Promise<JsonObject> {
    return this.#call({ method: 'PATCH', path, body, query });
  }

  delete(path: string, query?: Query, body?: Json): Promise<JsonObject> {
    return this.#call({ method: 'DELETE', path, body, query });
  }

  /** Every page of an answer. A page can be empty and still not be the last. */
  async pages(path: string, query?: Query): Promise<JsonObject[]> {
    const pages: JsonObject[] = [];
    const seen = new Set<string>();
    let token: string | undefined;
    do {
      const page = await this.get(path, { ...query, page_token: token });
      pages.push(page);
      token = asText(page.next_page_token);
      if (seen.has(token)) throw new WorkspaceError(`GET ${path} repeats a page`, { verdict: 'unknown' });
      seen.add(token);
    } while (token);
    return pages;
  }

  /** The items under `field` on every page. */
  async list(path: string, field: string, query?: Query): Promise<JsonObject[]> {
    return (await this.pages(path, query)).flatMap((page) => asObjects(page[field]));
  }

  async #call(request: WorkspaceRequest): Promise<JsonObject> {
    const text = toText(await this.transport.send(request)).trim();
    const answer = text === '' || text === 'null' ? {} : jsonIn(text);
    if (isObject(answer)) return answer;
    // A proxy's page with status 200 says nothing about what the workspace did.
    throw new WorkspaceError(`${request.method} ${request.path} did not answer with JSON`, { verdict: 'unknown' });
  }
}
