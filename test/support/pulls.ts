import { createHmac } from 'node:crypto';
import { toBytes } from '../../functions/core/bytes.ts';
import { SECOND } from '../../functions/core/clock.ts';
import { parseMarkdown, textOf } from '../core/render/documents.ts';
import { type Scenario, type ScenarioOptions, scenario } from './scenario.ts';

type Files = Parameters<Scenario['deploy']>[0];

const PREVIEW_CHECK = 'brickwright/preview';

export const asRead = (markdown: string) => textOf(parseMarkdown(markdown));

/** A scenario with the things that people do on pull requests. `alice` has write access. */
export function pullScenario(options: ScenarioOptions = {}) {
  const world = scenario(options);
  const { forge, runUntilIdle } = world;
  forge.writers.add('alice');
  const ours = (number: number) => forge.commentsOn(number).filter(({ author }) => author === 'brickwright');
  const previewsOn = (number: number) => ours(number).filter(({ body }) => body.endsWith('<!-- preview -->'));

  return {
    ...world,
    previewsOn,
    /** Opens a pull request from a new branch, and lets everything that follows happen. */
    async propose(files: Files, { branch = 'feature', base = 'main', fork = false } = {}) {
      const head = forge.commit(branch, files, { from: base });
      const number = forge.openPullRequest({ head: branch, base, fork });
      await runUntilIdle();
      return { head, number };
    },
    async amend(files: Files, branch = 'feature') {
      const head = forge.commit(branch, files);
      await runUntilIdle();
      return head;
    },
    async merge(number: number, how?: { squash: boolean }) {
      const commit = forge.merge(number, how);
      await runUntilIdle();
      return commit;
    },
    /** The Markdown of the one preview comment. */
    preview(number = 1) {
      const comments = previewsOn(number);
      if (comments.length !== 1) throw new Error(`pull request ${number} has ${comments.length} previews`);
      return comments[0].body;
    },
    check: (commit: string) => forge.statusesOf(commit)[PREVIEW_CHECK],
    /** Comments a little later, and gives the reply's Markdown. */
    async say(body: string, { author = 'alice', number = 1 } = {}) {
      await world.runFor(5 * SECOND);
      const { id } = forge.comment(number, author, body);
      await runUntilIdle();
      const marker = `\n\n<!-- reply-${id} -->`;
      return ours(number)
        .find((comment) => comment.body.endsWith(marker))
        ?.body.replace(marker, '');
    },
    /** A webhook with the forge's own signature. */
    signed(event: string, payload: unknown) {
      const body = toBytes(typeof payload === 'string' ? payload : JSON.stringify(payload));
      const { webhookSecret } = JSON.parse(`${world.parameters.get('/forge')}`);
      const signature = `sha256=${createHmac('sha256', webhookSecret).update(body).digest('hex')}`;
      return { headers: { 'x-github-event': event, 'x-hub-signature-256': signature }, body };
    },
  };
}

export type PullScenario = ReturnType<typeof pullScenario>;

export const schemas = (...names: string[]) => ({
  schemas: Object.fromEntries(names.map((name) => [name, { catalog_name: 'lake', name }])),
});
