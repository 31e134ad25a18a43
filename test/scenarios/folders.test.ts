import { describe, expect, test } from 'vitest';
import { bundle, ROOT } from '../support/bundles.ts';
import { scenario } from '../support/scenario.ts';

describe.each([
  { type: 'dashboards', config: { display_name: 'Sales', serialized_dashboard: '{}' } },
  { type: 'genie_spaces', config: { title: 'Sales', serialized_space: '{"version": 1}' } },
])('the folder of $type', ({ type, config }) => {
  const inFolder = (parent_path?: string) =>
    bundle({ [type]: { sales: { ...config, warehouse_id: 'abc', parent_path } } });
  /** The creates and the calls that made this folder, in order. */
  const story = ({ requests }, folder: string) =>
    requests.flatMap(({ path, body, status }) => {
      if (body?.parent_path === folder) return [status === 200 ? 'created' : 'refused'];
      return path.endsWith('/mkdirs') && body.path === folder ? ['folder made'] : [];
    });

  test("is made beforehand if it is the bundle's own", async () => {
    const { deploy, workspace } = scenario();
    await deploy(inFolder());

    expect(story(workspace, `${ROOT}/resources`)).toEqual(['folder made', 'created']);
  });

  test('is left alone if the bundle chose one that exists', async () => {
    const { deploy, workspace } = scenario();
    workspace.call('POST', '/api/2.0/workspace/mkdirs', { path: '/Shared/reports' });
    await deploy(inFolder('/Workspace/Shared/reports'));

    expect(story(workspace, '/Workspace/Shared/reports')).toEqual(['created']);
  });

  test('is made once the workspace says that it is missing', async () => {
    const { deploy, workspace, live } = scenario();
    await deploy(inFolder('/Workspace/Shared/new/reports'));

    expect(story(workspace, '/Workspace/Shared/new/reports')).toEqual(['refused', 'folder made', 'created']);
    expect(live(type)).toHaveLength(1);
  });

  test('is not made for a create that is refused for another reason', async () => {
    const { deploy, workspace, run } = scenario();
    workspace.faults.fail(({ body }) => Boolean(body?.parent_path), { status: 403 });
    await deploy(inFolder('/Workspace/Shared/reports'));

    expect(story(workspace, '/Workspace/Shared/reports')).toEqual(['refused']);
    expect((await run()).status).toBe('failed');
  });
});
