import { randomUUID } from 'node:crypto';
import type { Clock } from '../core/clock.ts';
import type { Random } from '../core/ports.ts';

export const clock: Clock = { now: () => Date.now() };

export const random: Random = { fraction: Math.random, uuid: randomUUID };
