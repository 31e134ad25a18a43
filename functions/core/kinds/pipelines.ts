import { asObject, asText, type JsonObject, omit } from '../json.ts';
import { unlessMissing } from '../workspace/errors.ts';
import { done, type Subject } from './kind.ts';
import { created, nameFrom } from './shared/answers.ts';
import { touchesBesides } from './shared/changes.ts';
import { CLUSTER_SPEC } from './shared/cluster-spec.ts';
import { defineKind } from './shared/define.ts';
import { ignoringMarksAlone, mayBeBy, metadataPathOf } from './shared/provenance.ts';
import { itemPath } from './shared/rest.ts';
import {
  DELETE_OPTION,
  DEPLOYMENT_VERSION,
  each,
  filled,
  ignored,
  immutable,
  keyedBy,
  OUTPUT,
  under,
  writeOnly,
} from './shared/rules.ts';

const PIPELINES = '/api/2.0/pipelines';

export const pipelines = defineKind({
  type: 'pipelines',
  inputs: `budget_policy_id catalog channel clusters configuration continuous deployment development edition environment
    event_log filters gateway_definition ingestion_definition libraries name notifications parameters photon
    restart_window root_path schema serverless serverless_compute_id storage tags target trigger
    usage_policy_id`.split(/\s+/),
  fields: {
    ...DEPLOYMENT_VERSION,
    id: ignored('the workspace assigns it'),
    storage: { onChange: 'recreate', filled: true, because: 'where the tables are stored is settled at creation' },
    ...under(['ingestion_definition'], {
      ...each(
        ['connection_name', 'ingestion_gateway_id', 'ingest_from_uc_foreign_catalog'],
        immutable('a pipeline cannot change its source'),
      ),
      source_type: OUTPUT,
    }),
    ...under(
      ['gateway_definition'],
      each(
        ['connection_id', 'connection_name', 'gateway_storage_catalog', 'gateway_storage_schema'],
        immutable('a gateway cannot change its source or its storage'),
      ),
    ),
    clusters: keyedBy('label'),
    ...under(['clusters[*]'], { ...CLUSTER_SPEC, apply_policy_default_values: writeOnly() }),
    ...each(['event_log.catalog', 'event_log.schema'], filled("by default it is the pipeline's own")),
    ...each(['run_as', 'allow_duplicate_names', 'dry_run'], writeOnly()),
    cascade_on_destroy: DELETE_OPTION,
  },
  nameOf: nameFrom('name'),
  refine: ignoringMarksAlone,
  permissionsOn: { objectType: 'pipelines' },
  urlPath: (id) => `pipelines/${id}`,
  loses: (applied) => (applied.cascade_on_destroy === false ? undefined : 'the tables and views that it manages'),

  async explain({ remote, fields }) {
    const restarts = remote.continuous && remote.state === 'RUNNING' && touchesBesides(fields, 'cascade_on_destroy');
    return restarts ? 'restarts this continuous pipeline' : undefined;
  },

  read: async ({ api, id }) => flatten(await api.get(itemPath(PIPELINES, id))),

  async find(call) {
    const isOurs = (pipeline: JsonObject): boolean =>
      mayBeBy(call.user, pipeline.creator_user_name) && metadataPathOf(pipeline) === metadataPathOf(call.config);
    return (await pipelinesNamedAs(call)).filter(isOurs).map((pipeline) => asText(pipeline.pipeline_id));
  },

  async findDeployed(call) {
    return (await pipelinesNamedAs(call))
      .map((pipeline) => ({ id: asText(pipeline.pipeline_id), metadataPath: metadataPathOf(pipeline) }))
      .filter(({ metadataPath }) => metadataPath);
  },

  create: async ({ api, config }) =>
    created((await api.post(PIPELINES, omit(config, 'cascade_on_destroy'))).pipeline_id),

  async update({ api, id, config, fields }) {
    if (touchesBesides(fields, 'cascade_on_destroy')) {
      await api.put(itemPath(PIPELINES, id), omit(config, 'cascade_on_destroy', 'dry_run'));
    }
    return done();
  },

  async delete({ api, id, config }) {
    const cascade = config.cascade_on_destroy;
    await api.delete(itemPath(PIPELINES, id), typeof cascade === 'boolean' ? { cascade } : undefined);
    return done();
  },
});

const flatten = (pipeline: JsonObject): JsonObject => ({ ...omit(pipeline, 'spec'), ...asObject(pipeline.spec) });

/** The list leaves out `deployment`, so each match is read. */
async function pipelinesNamedAs({ api, config }: Subject): Promise<JsonObject[]> {
  const name = asText(config.name);
  // The filter has no escapes. A wildcard stands in for what would end its pattern.
  const filter = name ? `name LIKE '${name.replace(/['\\]/g, '_')}'` : undefined;
  const listed = await api.list(PIPELINES, 'statuses', { filter, max_results: 100 });
  const matches = listed.filter((pipeline) => asText(pipeline.name) === name);
  const read = matches.map(({ pipeline_id }) => unlessMissing(api.get(itemPath(PIPELINES, asText(pipeline_id)))));
  return (await Promise.all(read)).flatMap((pipeline) => (pipeline ? [flatten(pipeline)] : []));
}
