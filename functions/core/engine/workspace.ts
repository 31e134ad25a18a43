import type { Services, WorkspaceAccess } from '../ports.ts';
import type { WorkspaceTransport } from '../workspace/transport.ts';
import { deploymentName } from './deployment-id.ts';

export type WorkspaceServices = Services & WorkspaceAccess;

export const openWorkspace = (services: WorkspaceAccess, deployment: string): Promise<WorkspaceTransport> =>
  services.workspace(deploymentName(deployment).workspace);
