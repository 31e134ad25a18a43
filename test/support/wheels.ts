import { asObject, asObjects, type JsonObject } from '../../functions/core/json.ts';
import { bundle, ROOT } from './bundles.ts';
import type { Scenario } from './scenario.ts';

export const INTERNAL = `${ROOT}/artifacts/.internal`;

export const wheel = (version = '1.0', project = 'tool') => `${project}-${version}-py3-none-any.whl`;

export const taskWith = (...libraries: JsonObject[]) => ({
  task_key: 'main',
  existing_cluster_id: '0101-000000-abcdefgh',
  python_wheel_task: { package_name: 'tool', entry_point: 'main' },
  libraries,
});

/** A bundle whose one job, `etl`, takes the wheels that `whl` names. */
export const wheelBundle = (rest: JsonObject = {}, whl = './dist/*.whl') =>
  bundle({ jobs: { etl: { name: 'etl', tasks: [taskWith({ whl })] } } }, rest);

export const jobId = ({ live }: Scenario) => live('jobs')[0]?.id ?? '';

export const jobSettings = (s: Scenario) =>
  asObject(s.workspace.call('GET', `/api/2.2/jobs/get?job_id=${jobId(s)}`).settings);

export const jobWheels = (s: Scenario) =>
  asObjects(asObjects(jobSettings(s).tasks)[0]?.libraries).map(({ whl }) => `${whl}`);

/** The text of each uploaded library, by its path below the folder. */
export const uploaded = ({ workspace }: Scenario, folder = INTERNAL) =>
  Object.fromEntries(
    [...workspace.files()]
      .filter(([path]) => path.startsWith(`${folder}/`))
      .map(([path, { content }]) => [path.slice(folder.length + 1), content]),
  );

/** Makes a "wheel" of the module's text, and of a number that tells one build from another. */
export const BUILD = `mkdir -p dist\ncat tool.py > dist/${wheel()}\necho " $$" >> dist/${wheel()}`;

export const building = (build = BUILD, rest: JsonObject = {}) => ({
  ...wheelBundle({ artifacts: { tool: { type: 'whl', build } }, ...rest }),
  'tool.py': 'first',
});
