import MarkdownIt from 'markdown-it';
import { type DefaultTreeAdapterTypes, parse } from 'parse5';

type Node = DefaultTreeAdapterTypes.Node;
type Element = DefaultTreeAdapterTypes.Element;

const markdown = new MarkdownIt({ html: true, linkify: true });

export const parseHtml = (text: string): Node => parse(text);
export const parseMarkdown = (text: string): Node => parse(markdown.render(text));

const childrenOf = (node: Node): Node[] => ('childNodes' in node ? node.childNodes : []);

export const elements = (node: Node, tag?: string): Element[] =>
  childrenOf(node).flatMap((child) => [
    ...('tagName' in child && (!tag || child.tagName === tag) ? [child] : []),
    ...elements(child, tag),
  ]);

export const attribute = (element: Element, name: string): string | undefined =>
  element.attrs.find((each) => each.name === name)?.value;

export const textOf = (node: Node, leaveOut = 'style'): string =>
  'value' in node
    ? node.value
    : node.nodeName === leaveOut
      ? ' '
      : childrenOf(node)
          .map((child) => textOf(child, leaveOut))
          .join('');

/** The markup without its text. Code is left out, as that is what risky text is set in. */
export function skeleton(node: Node): string {
  if (node.nodeName === '#text' || node.nodeName === 'code') return '';
  const attributes = 'attrs' in node ? node.attrs.map(({ name }) => ` ${name}`).join('') : '';
  return `<${node.nodeName}${attributes}>${childrenOf(node).map(skeleton).join('')}</>`;
}

export const tableRows = (node: Node): string[][] =>
  elements(node, 'tr')
    .map((row) => elements(row, 'td').map((cell) => textOf(cell).replaceAll('\u00a0', ' ')))
    .filter((cells) => cells.length > 0);
