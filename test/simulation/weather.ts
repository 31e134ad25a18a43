import type { Chance } from './chance.ts';

export const SERVICES = ['store', 'queue', 'forge', 'workspace'] as const;
export type Service = (typeof SERVICES)[number];

/** How often each thing goes wrong. */
export interface Weather {
  /** The share of each service's calls that fail, with or without taking effect. */
  readonly failing: Readonly<Record<Service, number>>;
  /** Writes to resources are few and matter most, so they have shares of their own. */
  readonly failingChanges: number;
  /** The share of calls at which the invocation is killed, and the same for writes to resources. */
  readonly kills: number;
  readonly killsAtChanges: number;
  /** The share of calls and deliveries that take many seconds. */
  readonly stalls: number;
  readonly repeats: number;
  readonly droppedWebhooks: number;
}

export const CALM: Weather = {
  failing: { store: 0, queue: 0, forge: 0, workspace: 0 },
  failingChanges: 0,
  kills: 0,
  killsAtChanges: 0,
  stalls: 0,
  repeats: 0,
  droppedWebhooks: 0,
};

/** Each seed leaves some faults out altogether, so that the others reach further into a run. */
export function weatherFor(chance: Chance): Weather {
  const upTo = (most: number) => chance.pick([0, 0, most / 4, most]);
  return {
    failing: { store: upTo(0.04), queue: upTo(0.04), forge: upTo(0.06), workspace: upTo(0.1) },
    failingChanges: chance.pick([0, 0.3, 0.6]),
    kills: upTo(0.008),
    killsAtChanges: upTo(0.3),
    stalls: upTo(0.04),
    repeats: upTo(0.4),
    droppedWebhooks: upTo(0.6),
  };
}
