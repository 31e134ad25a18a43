import { MINUTE, SECOND } from '../../../functions/core/clock.ts';
import { FUNCTION_NAMES, FUNCTIONS, type FunctionName } from '../../aws/wiring.ts';
import { scheduleEvent } from '../invoke.ts';
import type { Lambda } from './lambda.ts';

/** Invokes the functions that have a schedule. It watches the clock instead of trusting a timer, as time may skip. */
export class Schedule {
  readonly #dueAt = new Map<FunctionName, number>();
  readonly #timer = setInterval(() => this.tick(), SECOND);

  constructor(private readonly lambda: Lambda) {
    for (const name of FUNCTION_NAMES) this.#plan(name);
  }

  get nextDueAt(): number {
    return Math.min(...this.#dueAt.values());
  }

  tick(): void {
    for (const [name, dueAt] of this.#dueAt) {
      if (dueAt > Date.now()) continue;
      this.#plan(name);
      // A failure is in the log, and the next turn tries again.
      this.lambda.invoke(name, scheduleEvent(Date)).catch(() => {});
    }
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #plan(name: FunctionName): void {
    const { everyMinutes } = FUNCTIONS[name];
    if (everyMinutes) this.#dueAt.set(name, Date.now() + everyMinutes * MINUTE);
  }
}
