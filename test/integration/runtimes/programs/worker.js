import { scenarios } from './scenarios.js';

export default {
  async fetch(request) {
    const { scenario, input } = await request.json();
    return Response.json(await scenarios[scenario](input));
  },
};
