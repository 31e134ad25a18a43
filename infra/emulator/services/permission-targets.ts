import { asText } from '../../../functions/core/json.ts';
import type { Entity, Row } from '../table.ts';
import type { World } from '../world.ts';
import { ALERTS } from './alerts.ts';
import { APPS } from './apps.ts';
import { CLUSTER_POLICIES } from './cluster-policies.ts';
import { CLUSTERS } from './clusters.ts';
import { DASHBOARDS } from './dashboards.ts';
import { DATABASE_INSTANCES } from './databases.ts';
import { GENIE_SPACES } from './genie-spaces.ts';
import { INSTANCE_POOLS } from './instance-pools.ts';
import { JOBS } from './jobs.ts';
import { EXPERIMENTS, MODELS } from './mlflow.ts';
import { PIPELINES } from './pipelines.ts';
import { PROJECTS } from './postgres-types.ts';
import { SERVING_ENDPOINTS } from './serving-endpoints.ts';
import { SEARCH_ENDPOINTS } from './vector-search.ts';
import { WAREHOUSES } from './warehouses.ts';
import { tree } from './workspace-tree.ts';

type Finder = (world: World, id: string) => Row | undefined;

export interface PermissionTarget {
  readonly objectType: string;
  readonly levels: readonly string[];
  readonly find: Finder;
  /** The older services go on answering for an object that was deleted. */
  readonly findRemoved?: Finder;
  /** The object's noun, if it must have exactly one owner. */
  readonly needsOwner?: string;
}

const target = (objectType: string, levels: string, find: Finder): PermissionTarget => ({
  objectType,
  levels: levels.split(' '),
  find,
});

const byId = (objectType: string, levels: string, entity: Entity): PermissionTarget => ({
  ...target(objectType, levels, (world, id) => world.table(entity).find(id)),
  findRemoved: (world, id) => world.table(entity).findRemoved((row) => row.id === id),
});

/** For objects that are named by one id and secured under another. */
const byInnerId = (objectType: string, levels: string, entity: Entity): PermissionTarget =>
  target(objectType, levels, (world, id) =>
    world
      .table(entity)
      .all()
      .find(({ doc }) => doc.id === id),
  );

const inTree = (objectType: string): PermissionTarget =>
  target(objectType, 'CAN_READ CAN_RUN CAN_EDIT CAN_MANAGE', (world, id) =>
    tree(world)
      .all()
      .find(({ doc }) => asText(doc.object_id) === id && doc.object_type === objectType.toUpperCase()),
  );

const warehouse = byId('warehouses', 'CAN_VIEW CAN_MONITOR CAN_USE CAN_MANAGE IS_OWNER', WAREHOUSES);

/** By the path under `/api/2.0/permissions/`. */
export const PERMISSION_TARGETS: Readonly<Record<string, PermissionTarget>> = {
  jobs: { ...byId('job', 'CAN_VIEW CAN_MANAGE_RUN CAN_MANAGE IS_OWNER', JOBS), needsOwner: 'job' },
  pipelines: { ...byId('pipelines', 'CAN_VIEW CAN_RUN CAN_MANAGE IS_OWNER', PIPELINES), needsOwner: 'pipeline' },
  clusters: byId('cluster', 'CAN_ATTACH_TO CAN_RESTART CAN_MANAGE', CLUSTERS),
  'cluster-policies': byId('cluster-policy', 'CAN_USE', CLUSTER_POLICIES),
  'instance-pools': byId('instance-pool', 'CAN_ATTACH_TO CAN_MANAGE', INSTANCE_POOLS),
  experiments: byId('mlflowExperiment', 'CAN_READ CAN_EDIT CAN_MANAGE', EXPERIMENTS),
  'registered-models': byInnerId(
    'registered-model',
    'CAN_READ CAN_EDIT CAN_MANAGE_STAGING_VERSIONS CAN_MANAGE_PRODUCTION_VERSIONS CAN_MANAGE',
    MODELS,
  ),
  warehouses: warehouse,
  'sql/warehouses': warehouse,
  dashboards: byId('dashboard', 'CAN_READ CAN_RUN CAN_EDIT CAN_MANAGE', DASHBOARDS),
  genie: byId('genie-space', 'CAN_READ CAN_VIEW CAN_RUN CAN_EDIT CAN_MANAGE', GENIE_SPACES),
  alertsv2: byId('alertv2', 'CAN_READ CAN_RUN CAN_EDIT CAN_MANAGE', ALERTS),
  apps: byId('apps', 'CAN_USE CAN_MANAGE', APPS),
  'serving-endpoints': {
    ...byInnerId('serving-endpoint', 'CAN_VIEW CAN_QUERY CAN_MANAGE', SERVING_ENDPOINTS),
    findRemoved: (world, id) => world.table(SERVING_ENDPOINTS).findRemoved(({ doc }) => doc.id === id),
  },
  'vector-search-endpoints': byInnerId('vector-search-endpoints', 'CAN_CREATE CAN_USE CAN_MANAGE', SEARCH_ENDPOINTS),
  'database-instances': byId('database-instances', 'CAN_CREATE CAN_USE CAN_MANAGE', DATABASE_INSTANCES),
  'database-projects': target('database-projects', 'CAN_CREATE CAN_USE CAN_MANAGE', (world, id) =>
    world.table(PROJECTS.entity).find(`projects/${id}`),
  ),
  directories: inTree('directory'),
  notebooks: inTree('notebook'),
  files: inTree('file'),
};
