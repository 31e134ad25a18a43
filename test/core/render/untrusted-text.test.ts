import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runAsAlert } from '../../../functions/core/render/alert.ts';
import { previewAsMarkdown } from '../../../functions/core/render/comment.ts';
import { noticeAsHtml, previewAsHtml, runAsHtml } from '../../../functions/core/render/page.ts';
import { quoted } from '../../../functions/core/render/replies.ts';
import { runAsText, tableAsText } from '../../../functions/core/render/text.ts';
import { attribute, elements, parseHtml, parseMarkdown, skeleton, textOf } from './documents.ts';
import { hostileText, previewsOf, runOf } from './hostile.ts';
import { bundle, change, plan, preview, START } from './views.ts';

const forAnyText = (check: (text: string) => void, numRuns = 100) =>
  fc.assert(
    fc.property(hostileText, (text) => void check(text)),
    { seed: 4, numRuns },
  );

/** What forges act on outside code, after parsing: mentions, references, addresses, commits, emoji and maths. */
const FORGE_SYNTAX = /@|[#!]\d|GH-\d|:\/\/|www\.\w|\b[a-f\d]{7,}\b|:\w+:|\$/i;

const comments = (text: string) => previewsOf(text).map((view) => previewAsMarkdown(view, 1_000_000));

test('no text adds to or breaks the markup of a comment, or wakes the forge', () => {
  const expected = comments('plain').map((comment) => skeleton(parseMarkdown(comment)));
  forAnyText((text) => {
    for (const [index, comment] of comments(text).entries()) {
      const document = parseMarkdown(comment);
      expect(skeleton(document)).toBe(expected[index]);
      expect(textOf(document, 'code')).not.toMatch(FORGE_SYNTAX);
      expect(comment).not.toMatch(/^[\s>]*\//m);
    }
  });
});

test('no name puts anything but a label into a graph', () => {
  forAnyText((text) => {
    const changes = plan([change('create', `jobs.a${text}`), change('create', 'jobs.b', { after: [0] })]);
    const document = parseMarkdown(previewAsMarkdown(preview([bundle({ plan: changes })]), 65_536));
    expect(
      elements(document, 'pre')
        .map((graph) => textOf(graph))
        .join(''),
    ).toMatch(/^$|^flowchart LR\n( {2}n\d\["create [\w.-]+"\]\n){2} {2}n0 --> n1\n$/);
  });
});

test('quoted text is one piece of code', () => {
  forAnyText((text) => {
    const document = parseMarkdown(`${quoted(text)} is not a command.`);
    expect(elements(document, 'code')).toHaveLength(1);
    expect(textOf(document, 'code')).toBe('  is not a command.\n');
  }, 300);
  expect(textOf(parseMarkdown(quoted('`a` | @b')))).toBe('`a` | @b\n');
  expect(quoted('🧱'.repeat(600))).toBe(`\`${'🧱'.repeat(500)}…\``);
});

test('a link keeps its whole address, whatever is in it', () => {
  const document = parseMarkdown(previewAsMarkdown(preview([], { url: 'https://example.com/a)b|c?d=`e f' }), 65_536));
  expect(elements(document, 'a').map((link) => decodeURI(attribute(link, 'href') ?? ''))).toEqual([
    'https://example.com/a)b|c?d=`e f',
  ]);
});

test('no text adds to or breaks the markup of a page', () => {
  const pages = (text: string) => [
    runAsHtml(runOf(text), START),
    noticeAsHtml(text, text),
    ...previewsOf(text).map((view) => previewAsHtml(view, START)),
  ];
  const shape = (page: string) =>
    elements(parseHtml(page)).map(({ tagName, attrs }) => `${tagName} ${attrs.map(({ name }) => name)}`);
  const expected = pages('plain').map(shape);
  forAnyText((text) => expect(pages(text).map(shape)).toEqual(expected), 40);
  expect(expected.flat()).not.toContain('a href');
});

test('no text drives a terminal or starts a line of its own', () => {
  const output = (text: string) => `${runAsText(runOf(text))}\n${tableAsText([text], [[text]])}`;
  const lines = output('plain').split('\n').length;
  forAnyText((text) => {
    expect(output(text).split('\n')).toHaveLength(lines);
    expect(output(text).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}\u2028]/u);
  });
});

test('the subject of an alert is always one that SNS accepts', () => {
  forAnyText((text) => expect(runAsAlert(runOf(text.repeat(9))).subject).toMatch(/^[!-~][ -~]{0,98}$/));
});
