import * as apply from '../../functions/apply.ts';
import * as page from '../../functions/page.ts';
import * as planner from '../../functions/planner.ts';
import * as reporter from '../../functions/reporter.ts';
import * as requests from '../../functions/requests.ts';
import * as sweeper from '../../functions/sweeper.ts';
import * as webhook from '../../functions/webhook.ts';
import type { FunctionName } from '../aws/wiring.ts';
import type { Programs } from './aws/lambda.ts';

/** Each function's code. */
export const PROGRAMS = { webhook, requests, planner, apply, files: apply, reporter, sweeper, page } satisfies Programs;

/** Each function's `createHandler`, for running it on services other than AWS's. */
export const HANDLERS = {
  webhook: webhook.createHandler,
  requests: requests.createHandler,
  planner: planner.createHandler,
  apply: apply.createHandler,
  files: apply.createHandler,
  reporter: reporter.createHandler,
  sweeper: sweeper.createHandler,
  page: page.createHandler,
} as const satisfies Record<FunctionName, unknown>;
