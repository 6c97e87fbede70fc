import { createSchema, createYoga } from 'graphql-yoga';
import { byCursor, createClient } from 'surefetch';
import { expect, test } from 'vitest';
import { pasted, refusalOf } from '../../features/pagination/advice.js';
import { failureOf } from '../../support/failure-of.js';
import { serve } from '../../support/socket-server.js';
import { ORDERS } from './orders.js';

const typeDefs = `
  type Order { id: Int!, qty: Int! }
  type PageInfo { startCursor: String, endCursor: String, hasNextPage: Boolean!, hasPreviousPage: Boolean! }
  type OrderConnection { nodes: [Order!]!, pageInfo: PageInfo! }
  type Query { orders(first: Int!, after: String): OrderConnection! }`;

/** As Relay's specification has it, the last page has an `endCursor` too. */
function orders(_parent, { first, after }) {
  const start = after ? Number(atob(after)) : 0;
  const nodes = ORDERS.slice(start, start + first);
  const [startCursor, endCursor] = [nodes[0], nodes.at(-1)].map((node) => node && btoa(`${node.id}`));
  const hasNextPage = start + first < ORDERS.length;
  return { nodes, pageInfo: { startCursor, endCursor, hasNextPage, hasPreviousPage: start > 0 } };
}

async function start() {
  const schema = createSchema({ typeDefs, resolvers: { Query: { orders } } });
  return createClient({ baseUrl: (await serve(createYoga({ schema, logging: false }))).url });
}

const searchBy = (variable: string) => ({
  method: 'POST',
  items: 'data.orders.nodes',
  json: {
    query: `query ($first: Int!, $${variable}: String) {
      orders(first: $first, after: $${variable}) {
        nodes { id qty }
        pageInfo { startCursor endCursor hasNextPage hasPreviousPage }
      }
    }`,
    variables: { first: 10 },
  },
});

test("Relay's pages walk whole", async () => {
  const api = await start();
  const style = byCursor({
    in: 'json',
    param: 'variables.after',
    next: 'data.orders.pageInfo.endCursor',
    more: 'data.orders.pageInfo.hasNextPage',
  });
  expect(await api.paginate('graphql', { ...searchBy('after'), style }).toArray()).toEqual(ORDERS);
});

test.each(['after', 'cursor'])('the suggested line walks a query whose variable is $%s', async (variable) => {
  const api = await start();
  const search = searchBy(variable);
  const message = await refusalOf(api.paginate('graphql', search).toArray());
  expect(message).not.toContain('guess');
  expect(await api.paginate('graphql', { ...search, ...pasted(message) }).toArray()).toEqual(ORDERS);
});

test('a query that is refused under a 200 is no empty list', async () => {
  const api = await start();
  const search = { ...searchBy('after'), json: { query: '{ nothing }' } };
  expect(await refusalOf(api.paginate('graphql', search).toArray())).toContain('See `errors`');
});

test("a refused request has its first error's message as the detail", async () => {
  const api = await start();
  const headers = { accept: 'application/graphql-response+json' };
  const error = await failureOf(api.post('graphql', { headers, json: { query: '{ nothing }' } }));
  expect(error.detail).toBe('Cannot query field "nothing" on type "Query".');
});
