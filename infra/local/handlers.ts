import { createHandler as apply } from '../../functions/apply.ts';
import { createHandler as page } from '../../functions/page.ts';
import { createHandler as planner } from '../../functions/planner.ts';
import { createHandler as reporter } from '../../functions/reporter.ts';
import { createHandler as requests } from '../../functions/requests.ts';
import { createHandler as sweeper } from '../../functions/sweeper.ts';
import { createHandler as webhook } from '../../functions/webhook.ts';
import type { FunctionName } from '../aws/wiring.ts';

/** Each function's `createHandler`. */
export const HANDLERS = {
  webhook,
  requests,
  planner,
  apply,
  files: apply,
  reporter,
  sweeper,
  page,
} as const satisfies Record<FunctionName, unknown>;
