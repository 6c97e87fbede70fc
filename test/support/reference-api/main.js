// Usage: node main.js ['{"port":8080}']
import { connectIpc } from './ipc.js';
import { startApi } from './server.js';

const options = JSON.parse(process.argv[2] ?? '{}');
// A test that dies must not leave its server behind.
process.on('disconnect', () => process.exit());

const api = await startApi(options);

if (process.send) {
  const call = connectIpc(process, {
    query: async (sql, params) => ({ rows: (await api.db.query(sql, params)).rows }),
    close: api.close,
  });
  for (const name of ['beforeTransaction', 'beforeCommit', 'afterCommit']) {
    api.hooks[name] = (event) => call('hook', name, event);
  }
  await call('listening', { url: api.url, port: api.port });
} else {
  console.log(api.url);
}
