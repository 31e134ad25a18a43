import { toText } from '../../core/bytes.ts';
import { Refusal } from '../../core/errors.ts';
import { asList, asObject, asText, type JsonObject, jsonIn } from '../../core/json.ts';
import { WorkspaceError } from '../../core/workspace/errors.ts';
import type { Answer } from '../http.ts';

/** Who hands out a workspace's tokens. */
export interface Issuer {
  readonly tokenEndpoint: string;
  /** What a federation policy expects unless it names an audience. */
  readonly audience: string;
}

interface Host {
  readonly host: string;
  request(url: string, init: RequestInit): Promise<Answer>;
}

/** A host that several workspaces share signs in at their account, and says where that is. */
export async function discoverIssuer({ host, request }: Host, isShared: boolean): Promise<Issuer> {
  const published = (url: string): Promise<JsonObject> =>
    request(url, { method: 'GET' }).then(
      ({ body }) => asObject(jsonIn(toText(body))),
      (error: unknown) => {
        if (error instanceof WorkspaceError && error.details.status === 404) return {};
        throw error;
      },
    );
  function onHost(url: string): string {
    if (URL.canParse(url) && new URL(url).origin === host) return url;
    throw new Refusal(
      `the workspace names ${url} as the place to sign in, and credentials go only to ${host}`,
      "Use the workspace's own URL as its host, not an alias or a proxy.",
    );
  }

  const config = isShared ? await published(`${host}/.well-known/databricks-config`) : {};
  const named = asText(config.oidc_endpoint).replace('{account_id}', asText(config.account_id)).replace(/\/$/, '');
  const root = onHost(named || `${host}/oidc`);
  const server = await published(`${root}/.well-known/oauth-authorization-server`);
  const tokenEndpoint = onHost(asText(server.token_endpoint) || `${root}/v1/token`);
  const [audience] = asList(config.token_federation_default_oidc_audiences);
  const account = config.workspace_id ? '' : asText(config.account_id);
  return { tokenEndpoint, audience: asText(audience) || account || tokenEndpoint };
}
