import * as z from 'zod';
import { Refusal } from '../../errors.ts';
import { asText, member } from '../../json.ts';
import { AnyObject } from '../records/record.ts';
import type { Entry } from '../records/state.ts';
import { type CliState, parseCliFile } from './cli-state.ts';

const TerraformFile = z.object({
  version: z.literal(4),
  lineage: z.string(),
  serial: z.int(),
  resources: z
    .array(
      z.object({
        mode: z.string(),
        type: z.string(),
        name: z.string(),
        instances: z.array(z.object({ attributes: AnyObject })),
      }),
    )
    .nullish(),
});

/** Terraform's names, where they are not the singular of the bundle's. */
const RENAMED: Readonly<Record<string, string>> = {
  mlflow_model: 'models',
  mlflow_experiment: 'experiments',
  model_serving: 'model_serving_endpoints',
  alert_v2: 'alerts',
  sql_endpoint: 'sql_warehouses',
  database_database_catalog: 'database_catalogs',
  database_synced_database_table: 'synced_database_tables',
  postgres_branch: 'postgres_branches',
};

const KNOWN_BY_NAME = /^(app$|secret_scope$|database_|postgres_)/;

/** Permissions and grants are named after their resource's type and key. */
const PART_NAME =
  /^(job|pipeline|mlflow_experiment|mlflow_model|cluster|app|dashboard|alert|model_serving|sql_endpoint|database_instance|postgres_project|schema|volume|registered_model)_(.+)$/;

const bundleType = (type: string): string => member(RENAMED, type) ?? `${type}s`;

/** Terraform's attributes are shaped otherwise than the API's, so only ids carry over. */
export function parseTerraformFile(path: string, content: Uint8Array): CliState {
  const { lineage, serial, resources } = parseCliFile(TerraformFile, path, content);
  const entries = (resources ?? []).flatMap(({ mode, type: fullType, name, instances }): [string, Entry][] => {
    const type = fullType.replace(/^databricks_/, '');
    const attributes = instances[0]?.attributes;
    if (mode !== 'managed' || !attributes || type === 'secret_acl') return [];
    const id = asText(KNOWN_BY_NAME.test(type) ? attributes.name : attributes.id);
    if (type === 'permissions' || type === 'grants') {
      const [, parentType, parentName] = PART_NAME.exec(name) ?? [];
      if (!parentType) {
        throw new Refusal(`${path} holds ${type} "${name}" of no known resource`, 'Upgrade Brickwright.');
      }
      return [partOf(`resources.${bundleType(parentType)}.${parentName}`, type, id)];
    }
    const key = `resources.${bundleType(type)}.${name}`;
    const own: [string, Entry] = [key, { id, etag: asText(attributes.etag) || undefined, dependsOn: [] }];
    return type === 'secret_scope' ? [own, partOf(key, 'permissions', id)] : [own];
  });
  return { lineage, serial, resources: Object.fromEntries(entries) };
}

const partOf = (parent: string, part: string, id: string): [string, Entry] => [
  `${parent}.${part}`,
  { id, dependsOn: [parent] },
];
