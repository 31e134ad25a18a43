import { PRINCIPAL_FIELDS } from '../../workspace/access.ts';
import { textAt, type Value } from '../value/value.ts';

export const BUNDLE_LEVELS: readonly string[] = ['CAN_MANAGE', 'CAN_VIEW', 'CAN_RUN'];

/** What each of `BUNDLE_LEVELS` means for a type. Some types have nothing to run. */
export const LEVELS_BY_TYPE: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    alerts: ['CAN_MANAGE', 'CAN_READ', 'CAN_RUN'],
    apps: ['CAN_MANAGE', 'CAN_USE'],
    clusters: ['CAN_MANAGE', 'CAN_ATTACH_TO', 'CAN_RESTART'],
    dashboards: ['CAN_MANAGE', 'CAN_READ'],
    database_instances: ['CAN_MANAGE', 'CAN_USE'],
    experiments: ['CAN_MANAGE', 'CAN_READ'],
    genie_spaces: ['CAN_MANAGE', 'CAN_READ'],
    instance_pools: ['CAN_MANAGE', 'CAN_ATTACH_TO'],
    jobs: ['CAN_MANAGE', 'CAN_VIEW', 'CAN_MANAGE_RUN'],
    model_serving_endpoints: ['CAN_MANAGE', 'CAN_VIEW', 'CAN_QUERY'],
    models: ['CAN_MANAGE', 'CAN_READ'],
    pipelines: ['CAN_MANAGE', 'CAN_VIEW', 'CAN_RUN'],
    postgres_projects: ['CAN_MANAGE', 'CAN_USE'],
    secret_scopes: ['MANAGE', 'READ'],
    sql_warehouses: ['CAN_MANAGE', 'CAN_VIEW', 'CAN_MONITOR'],
    vector_search_endpoints: ['CAN_MANAGE', 'CAN_USE'],
  }),
);

const WEAKEST_FIRST =
  `CAN_VIEW CAN_READ CAN_VIEW_METADATA CAN_RUN CAN_QUERY CAN_USE CAN_EDIT CAN_EDIT_METADATA CAN_CREATE
  CAN_ATTACH_TO CAN_RESTART CAN_MONITOR CAN_MANAGE_RUN CAN_MANAGE_STAGING_VERSIONS CAN_MANAGE_PRODUCTION_VERSIONS
  CAN_MANAGE IS_OWNER`.split(/\s+/);

/** A level that is new to us ranks with the known one that its name starts with. */
export const strengthOf = (level: string): number =>
  WEAKEST_FIRST.includes(level)
    ? WEAKEST_FIRST.indexOf(level)
    : WEAKEST_FIRST.findLastIndex((known) => level.startsWith(known));

export interface Principal {
  readonly field: string;
  readonly name: string;
}

export function principalOf(entry: Value): Principal | undefined {
  const field = PRINCIPAL_FIELDS.find((candidate) => textAt(entry, candidate));
  return field && { field, name: textAt(entry, field) };
}

/** Equal for two entries about one principal, and empty for an entry about none. */
export const principalKey = (entry: Value): string => Object.values(principalOf(entry) ?? {}).join(' ');
