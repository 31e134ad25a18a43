import type { JsonObject } from '../../functions/core/json.ts';
import { QUEUE_NAMES } from '../../functions/core/ports.ts';
import type { Settings } from '../../functions/core/settings/schema.ts';
import { alarms } from './alarms.ts';
import { bucket } from './bucket.ts';
import { builds } from './builds.ts';
import type { Fragment } from './cloudformation.ts';
import { functionDefinition } from './functions.ts';
import { queueWithDeadLetters } from './queues.ts';
import { awsSettingsOf, roles } from './roles.ts';
import { FUNCTION_NAMES, FUNCTIONS } from './wiring.ts';

/** Where packaging leaves the zip files and stack.json, relative to serverless.yml. */
export const BUILD_FOLDER = '.brickwright/build';

export const artifactOf = (file: string): string => `${BUILD_FOLDER}/${file}.zip`;

/** What serverless.yml includes. */
export interface StackDefinition {
  readonly name: string;
  readonly region: string;
  readonly logRetentionDays: number;
  readonly functions: Readonly<Record<string, JsonObject>>;
  readonly queues: Readonly<Record<string, Fragment>>;
  readonly bucket: Fragment;
  readonly roles: Fragment;
  readonly builds: Fragment;
  readonly alarms: Fragment;
}

export function defineStack(settings: Settings, region: string): StackDefinition {
  const aws = awsSettingsOf(settings);
  return {
    name: aws.stack,
    region,
    logRetentionDays: aws.logRetentionDays,
    functions: Object.fromEntries(
      FUNCTION_NAMES.map((name) => [name, functionDefinition(name, aws, artifactOf(FUNCTIONS[name].file))]),
    ),
    queues: Object.fromEntries(QUEUE_NAMES.map((name) => [name, queueWithDeadLetters(aws.stack, name)])),
    bucket: bucket(aws),
    roles: roles(settings),
    builds: builds(settings.builds, aws),
    alarms: alarms(aws),
  };
}
