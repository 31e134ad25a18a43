import { listEntryPath } from '../../diff/paths.ts';
import type { FieldRules } from '../../diff/types.ts';
import { asObjects, asText } from '../../json.ts';
import { unlessMissing } from '../../workspace/errors.ts';
import type { Updating } from '../kind.ts';

export const MLFLOW = '/api/2.0/mlflow';

export const MLFLOW_TAGS: FieldRules = {
  tags: {
    keyedBy: ['key'],
    unowned: /^/,
    reserved: /^mlflow\./,
    because: 'tags that the bundle never declared, and those that start with "mlflow.", are left to their owners',
  },
};

interface TagCalls {
  set(key: string, value: string): Promise<unknown>;
  remove(key: string): Promise<unknown>;
}

/** MLflow's updates ignore tags, so each one that the diff calls for takes a call of its own. */
export async function updateTags({ config, remote, fields }: Updating, calls: TagCalls): Promise<void> {
  const paths = new Set(fields.filter(({ action }) => action !== 'skip').map(({ path }) => path));
  const differs = (key: string): boolean => {
    const path = listEntryPath('tags', 'key', key);
    return paths.has(path) || paths.has(`${path}.value`) || paths.has(`${path}.key`);
  };
  const wanted = new Map(asObjects(config.tags).map((tag) => [asText(tag.key), asText(tag.value)]));
  for (const [key, value] of wanted) if (differs(key)) await calls.set(key, value);
  for (const key of asObjects(remote.tags).map((tag) => asText(tag.key))) {
    if (!wanted.has(key) && differs(key)) await unlessMissing(calls.remove(key));
  }
}
