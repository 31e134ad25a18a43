import type { Services, WorkspaceAccess } from '../../core/ports.ts';
import { workspaceAccess } from '../databricks/access.ts';
import { clock } from '../system.ts';
import { type Connector, connectServices, secretsOf } from './instance.ts';

export const connectWorkspaces: Connector<Services & WorkspaceAccess> = (instance) => {
  const services = connectServices(instance);
  const access = workspaceAccess({
    settings: instance.settings,
    secrets: secretsOf(instance),
    fetch: instance.fetch,
    clock,
    identityToken: async (audience) =>
      (await import('./on-demand/identity-token.ts')).identityToken(instance.account, audience),
  });
  return (context) => ({ ...services(context), ...access });
};
