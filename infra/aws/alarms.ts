import type { JsonObject } from '../../functions/core/json.ts';
import { QUEUE_NAMES, type QueueName } from '../../functions/core/ports.ts';
import type { AwsSettings } from '../../functions/core/settings/schema.ts';
import { type Fragment, ids, output, outputs, reference } from './cloudformation.ts';
import { deadLettersOf, type FunctionName } from './wiring.ts';

const PERIOD_SECONDS = 300;

const alarm = (name: string, description: string, watched: JsonObject): JsonObject => ({
  Type: 'AWS::CloudWatch::Alarm',
  Properties: {
    AlarmName: name,
    AlarmDescription: description,
    ComparisonOperator: 'GreaterThanThreshold',
    Threshold: 0,
    // Metrics arrive late, and FILL makes a zero of the newest period meanwhile, so any of the last three counts.
    EvaluationPeriods: 3,
    DatapointsToAlarm: 1,
    TreatMissingData: 'notBreaching',
    AlarmActions: [reference(ids.alertTopic)],
    ...watched,
  },
});

/** The sweeper takes a dead letter within seconds, so an alarm on those waiting alone would hardly ever fire. */
function deadLetterAlarm(stack: string, queue: QueueName): [string, JsonObject] {
  const name = deadLettersOf(queue);
  const metric = (id: string, metricName: string, stat: string): JsonObject => ({
    Id: id,
    ReturnData: false,
    MetricStat: {
      Metric: {
        Namespace: 'AWS/SQS',
        MetricName: metricName,
        Dimensions: [{ Name: 'QueueName', Value: reference(ids.queue(name), 'QueueName') }],
      },
      Period: PERIOD_SECONDS,
      Stat: stat,
    },
  });
  const description = `A message on the ${queue} queue kept failing. Its function's log says why.`;
  const metrics = [
    metric('received', 'NumberOfMessagesReceived', 'Sum'),
    metric('waiting', 'ApproximateNumberOfMessagesVisible', 'Maximum'),
    { Id: 'deadLetters', Expression: 'FILL(received, 0) + FILL(waiting, 0)', ReturnData: true },
  ];
  return [ids.alarm(name), alarm(`${stack}-${name}`, description, { Metrics: metrics })];
}

/** For work that comes from no queue, and so leaves no dead letter. */
const functionAlarm = (
  stack: string,
  name: FunctionName,
  metricName: string,
  description: string,
): [string, JsonObject] => [
  ids.alarm(name),
  alarm(`${stack}-${name}-errors`, description, {
    Namespace: 'AWS/Lambda',
    MetricName: metricName,
    Dimensions: [{ Name: 'FunctionName', Value: reference(ids.function(name)) }],
    Period: PERIOD_SECONDS,
    Statistic: 'Sum',
  }),
];

export const alarms = ({ stack, alertEmail }: AwsSettings): Fragment => ({
  Resources: {
    [ids.alertTopic]: {
      Type: 'AWS::SNS::Topic',
      Properties: {
        TopicName: `${stack}-alerts`,
        Subscription: alertEmail ? [{ Protocol: 'email', Endpoint: alertEmail }] : undefined,
      },
    },
    ...Object.fromEntries([
      ...QUEUE_NAMES.map((queue) => deadLetterAlarm(stack, queue)),
      functionAlarm(stack, 'webhook', 'Url5xxCount', "A webhook could not be taken. The function's log says why."),
      functionAlarm(stack, 'sweeper', 'Errors', "A sweep failed. The function's log says why."),
    ]),
  },
  Outputs: { [outputs.alertTopic]: output('Failed and held runs, drift and alarms', reference(ids.alertTopic)) },
});
