import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findLink } from '../../../src/features/pagination/link-header.js';

test.each([
  [null, undefined],
  ['<a>; rel=prev, <b>; rel=next, <c>; rel=next', 'b'],
  ["<a>; rel='next'", 'a'],
  ['<a,b;c>;REL = "last NEXT"', 'a,b;c'],
  ['<a>; rel="nextpage", <b>; rel="https://example.com/next"', undefined],
  ['<a>; title="x, <b>; rel=next"; rel=prev', undefined],
  ['<a>; rel=prev; rel=next', undefined],
  ['<a>; rev=next, <b?rel=next>', undefined],
])('the next link of %j is %j', (header, target) => {
  expect(findLink(header, 'next')).toBe(target);
});

const textOf = (...pieces: string[]) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 6 });
const space = textOf(' ', '\t');
const quoted = textOf('x', ' ', ',', ';', '<y>', '\\"', '\\\\', '; rel=next').map((text) => `"${text}"`);
const parameter = fc.oneof(
  fc.constant('crossorigin'),
  fc
    .tuple(fc.constantFrom('title', 'rev', 'norel'), space, fc.oneof(quoted, fc.constant('next')))
    .map(([name, gap, value]) => `${name}${gap}=${gap}${value}`),
);

/** A link in the grammar of RFC 8288 §3, with what it means. */
const link = fc
  .record({
    target: textOf('/a', '?p=1', ',', ';', ';rel=next', '%3E', "'"),
    relations: fc.array(fc.constantFrom('next', 'NEXT', 'prev', 'last', 'nextpage', 'x.next'), {
      maxLength: 3,
    }),
    name: fc.constantFrom('rel', 'Rel'),
    bare: fc.boolean(),
    before: fc.array(parameter, { maxLength: 2 }),
    after: fc.array(fc.oneof(parameter, fc.constant('rel=next')), { maxLength: 2 }),
    gap: space,
  })
  .map(({ target, relations, name, bare, before, after, gap }) => {
    const value = bare && relations.length === 1 ? relations[0] : `"${relations.join(' ')}"`;
    const text = [`<${target}>`, ...before, `${name}${gap}=${gap}${value}`, ...after].join(`${gap};${gap}`);
    return { target, relations: relations.map((relation) => relation.toLowerCase()), text };
  });

test('finds the first link with a relation in any well-formed header', () => {
  const property = fc.property(fc.array(link, { maxLength: 4 }), space, (links, gap) => {
    const header = links.map(({ text }) => text).join(`${gap},${gap}`);
    for (const relation of ['next', 'prev'] as const) {
      expect(findLink(header, relation)).toBe(
        links.find(({ relations }) => relations.includes(relation))?.target,
      );
    }
  });
  fc.assert(property, { seed: 8288, numRuns: 1000 });
});

test('finds a leading next link whatever rubbish follows it, and invents none', () => {
  const unit = fc.constantFrom('<', '>', '"', '\\', ';', ',', '=', ' ', 'rel', 'nex', 'é');
  const property = fc.property(fc.string({ unit, maxLength: 60, size: 'max' }), (rubbish) => {
    expect(findLink(rubbish, 'next')).toBeUndefined();
    expect(findLink(`<a>; rel=next, ${rubbish}`, 'next')).toBe('a');
  });
  fc.assert(property, { seed: 8288, numRuns: 1000 });
});
