// What the benchmark compiles: a spec, and the same calls on it in each client's own words.

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const jsonOf = (schema) => ({ description: 'JSON', content: { 'application/json': { schema } } });
const objectOf = (properties) => ({ type: 'object', required: Object.keys(properties), properties });
const string = { type: 'string' };
const integer = { type: 'integer' };

const OPERATIONS_PER_RESOURCE = 5;

/**
 * Each resource has its own schemas, so that no call finds its types already worked out by another.
 * @returns {any}
 */
export function createSpec(operations) {
  const paths = {};
  const schemas = { Problem: objectOf({ type: string, title: string }) };
  for (let n = 0; n < operations / OPERATIONS_PER_RESOURCE; n++) {
    const fields = { name: string, [`size${n}`]: integer, tags: { type: 'array', items: string } };
    schemas[`Input${n}`] = objectOf(fields);
    schemas[`Thing${n}`] = objectOf({ id: string, ...fields, owner: objectOf({ id: string, name: string }) });

    const thing = jsonOf(ref(`Thing${n}`));
    const page = jsonOf(objectOf({ data: { type: 'array', items: ref(`Thing${n}`) }, next_cursor: string }));
    const requestBody = { ...jsonOf(ref(`Input${n}`)), required: true };
    const operation = (name, answers, rest) => ({
      operationId: `${name}${n}`,
      responses: { ...answers, 400: jsonOf(ref('Problem')), 500: jsonOf(ref('Problem')) },
      ...rest,
    });
    const parameters = [
      { name: 'limit', in: 'query', schema: integer },
      { name: 'cursor', in: 'query', schema: string },
    ];
    paths[`/things${n}`] = {
      get: operation('list', { 200: page }, { parameters }),
      post: operation('create', { 201: thing }, { requestBody }),
    };
    paths[`/things${n}/{id}`] = {
      parameters: [{ name: 'id', in: 'path', required: true, schema: string }],
      get: operation('read', { 200: thing }),
      put: operation('replace', { 200: thing }, { requestBody }),
      delete: operation('remove', { 204: { description: 'Removed' } }),
    };
  }
  return { openapi: '3.1.0', info: { title: 'Things', version: '1' }, paths, components: { schemas } };
}

const id = "{ id: 'a' }";
const input = (n) => `{ name: 'a', size${n}: 1, tags: [] }`;

const CLIENTS = {
  ours: {
    imports: "import { createClient } from 'surefetch';",
    calls: [
      (n) => `(await api.get('/things${n}', { query: { limit: 5 } })).data[0]?.size${n}`,
      (n) => `(await api.post('/things${n}', { json: ${input(n)} })).size${n}`,
      (n) => `(await api.get('/things${n}/{id}', { params: ${id} })).size${n}`,
      (n) => `(await api.put('/things${n}/{id}', { params: ${id}, json: ${input(n)} })).size${n}`,
      (n) => `await api.delete('/things${n}/{id}', { params: ${id} })`,
    ],
  },
  peer: {
    imports: "import createClient from 'openapi-fetch';",
    calls: [
      (n) => `(await api.GET('/things${n}', { params: { query: { limit: 5 } } })).data?.data[0]?.size${n}`,
      (n) => `(await api.POST('/things${n}', { body: ${input(n)} })).data?.size${n}`,
      (n) => `(await api.GET('/things${n}/{id}', { params: { path: ${id} } })).data?.size${n}`,
      (n) =>
        `(await api.PUT('/things${n}/{id}', { params: { path: ${id} }, body: ${input(n)} })).data?.size${n}`,
      (n) => `(await api.DELETE('/things${n}/{id}', { params: { path: ${id} } })).data`,
    ],
  },
};

/** The calls are spread over the spec. Each result is used, so it compiles only if its type was inferred. */
export function createCalls(client, count, operations) {
  const { imports, calls } = CLIENTS[client];
  const lines = Array.from({ length: count }, (_, index) => {
    const resource = Math.floor((index * operations) / OPERATIONS_PER_RESOURCE / count);
    return `export const result${index}: number | undefined = ${calls[index % calls.length](resource)};`;
  });
  return [
    imports,
    "import type { paths } from './api.js';",
    'const api = createClient<paths>();',
    ...lines,
  ].join('\n');
}
