import { clusters } from './clusters.ts';
import { grants } from './grants.ts';
import { jobs } from './jobs.ts';
import type { Kind } from './kind.ts';
import { models } from './models.ts';
import { permissions } from './permissions.ts';
import { pipelines } from './pipelines.ts';
import { secretScopeAcls } from './secret-scope-acls.ts';

export const KINDS: readonly Kind[] = [clusters, grants, jobs, models, permissions, pipelines, secretScopeAcls];

const BY_TYPE = new Map(KINDS.map((kind) => [kind.type, kind]));

export const kindOf = (type: string): Kind | undefined => BY_TYPE.get(type);
