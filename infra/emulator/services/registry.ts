import type { Routes } from '../call.ts';
import { clusterPolicyRoutes } from './cluster-policies.ts';
import { clusterRoutes } from './clusters.ts';
import { identityRoutes } from './identity.ts';
import { instancePoolRoutes } from './instance-pools.ts';
import { jobRunRoutes } from './job-runs.ts';
import { jobRoutes } from './jobs.ts';
import { mlflowRoutes } from './mlflow.ts';
import { permissionRoutes } from './permissions.ts';
import { pipelineRoutes } from './pipelines.ts';
import { workspaceRoutes } from './workspace.ts';

export const services: readonly Routes[] = [
  workspaceRoutes,
  identityRoutes,
  jobRoutes,
  jobRunRoutes,
  pipelineRoutes,
  clusterRoutes,
  clusterPolicyRoutes,
  instancePoolRoutes,
  mlflowRoutes,
  permissionRoutes,
];
