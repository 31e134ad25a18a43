import type { Simulate } from './load.ts';

/** The rule that an error in the simulation itself breaks. */
export const CRASH = 'the simulation runs';

interface Search {
  readonly from?: number;
  readonly seeds: number;
  /** Stop after this many failures. */
  readonly most?: number;
  /** Said on the command line to replay a seed of this simulation. */
  readonly flags?: string;
  /** Told of each failure as it is found, and of every thousandth seed. */
  tell?(news: string): void;
}

/** Runs seeds in order, and adds up what happened in them. */
export async function search(simulate: Simulate, { from = 1, seeds, most = 1, flags = '', tell }: Search) {
  const failures: { seed: number; rule: string; report: string }[] = [];
  const totals: Record<string, number> = {};
  let seed = from;
  for (; seed < from + seeds && failures.length < most; seed += 1) {
    const { violation, counts } = await simulate(seed).catch((error: Error) => ({
      violation: { rule: CRASH, message: `${error.stack}` },
      counts: {},
    }));
    for (const [what, count] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + count;
    if (seed % 1000 === 0) tell?.(`reached seed ${seed}`);
    if (!violation) continue;
    const report = `seed ${seed} breaks ${violation.message}\n  replay: npm run simulate -- --seed ${seed}${flags}`;
    failures.push({ seed, rule: violation.rule, report });
    tell?.(report);
  }
  return { failures, totals, ran: seed - from };
}
