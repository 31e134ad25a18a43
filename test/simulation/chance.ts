import { MINUTE, SECOND } from '../../functions/core/clock.ts';
import { Random } from '../../infra/emulator/random.ts';

/** The one source of every choice in a simulation. */
export class Chance extends Random {
  happens(probability: number) {
    return probability > 0 && this.fraction() < probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  weighted<Name extends string>(weights: Readonly<Record<Name, number>>): Name {
    const entries = Object.entries(weights) as [Name, number][];
    return this.pick(entries.flatMap(([name, weight]) => Array<Name>(weight).fill(name)));
  }

  /** From within one call to long after a run has ended, since races are found at every scale. */
  pause() {
    return this.below(this.pick([100, SECOND, 3 * SECOND, 10 * SECOND, MINUTE, 6 * MINUTE]));
  }
}
