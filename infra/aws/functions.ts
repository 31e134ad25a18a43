import { VARIABLES } from '../../functions/adapters/aws/environment.ts';
import type { JsonObject } from '../../functions/core/json.ts';
import { QUEUE_NAMES } from '../../functions/core/ports.ts';
import type { AwsSettings } from '../../functions/core/settings/schema.ts';
import { buildProjectOf } from './builds.ts';
import { ids, type Reference, reference } from './cloudformation.ts';
import { FUNCTIONS, type FunctionName } from './wiring.ts';

export function environmentOf(name: FunctionName, stack: string): Record<string, string | Reference> {
  const { alerts, linksToPages, startsBuilds } = FUNCTIONS[name];
  return {
    [VARIABLES.stack]: stack,
    [VARIABLES.bucket]: reference(ids.bucket),
    ...Object.fromEntries(QUEUE_NAMES.map((queue) => [VARIABLES.queueUrl(queue), reference(ids.queue(queue))])),
    ...(startsBuilds && { [VARIABLES.buildProject]: buildProjectOf(stack) }),
    ...(alerts && { [VARIABLES.alertTopic]: reference(ids.alertTopic) }),
    ...(linksToPages && { [VARIABLES.pageUrl]: reference(ids.url('page'), 'FunctionUrl') }),
  };
}

/** A function as the Serverless Framework takes it. `artifact` is the path of its zip file. */
export function functionDefinition(name: FunctionName, { stack, vpc }: AwsSettings, artifact: string): JsonObject {
  const { description, file, timeoutSeconds, memoryMb, hasUrl, everyMinutes, sources, sends, credentials } =
    FUNCTIONS[name];
  const queueEvents = sources.map(({ queue, batchSize, maxConcurrency }) => ({
    sqs: {
      arn: { 'Fn::GetAtt': [ids.queue(queue), 'Arn'] },
      batchSize,
      maximumConcurrency: maxConcurrency,
      functionResponseType: 'ReportBatchItemFailures',
    },
  }));
  return {
    name: `${stack}-${name}`,
    description,
    handler: `${file}.handler`,
    package: { artifact },
    role: ids.role(name),
    timeout: timeoutSeconds,
    memorySize: memoryMb,
    environment: environmentOf(name, stack),
    url: hasUrl,
    events: [...queueEvents, ...(everyMinutes ? [{ schedule: `rate(${everyMinutes} minutes)` }] : [])],
    // Lambda cuts a function → queue → function chain at about 16 hops. Ours are longer, and end by their step limits.
    recursiveLoop: sources.length > 0 && sends.length > 0 ? 'Allow' : undefined,
    // Only those that call a forge or a workspace have a use for a network.
    vpc: vpc && credentials && { subnetIds: vpc.subnets, securityGroupIds: vpc.securityGroups },
  };
}
