// The phone's half of React Native and expo-sqlite, played by Node.
import { randomBytes, randomUUID } from 'node:crypto';
import Database from 'libsql';

type Emit = (event: string, values: unknown[]) => void;

export function nativeModules(folder: string, emit: Emit) {
  const blobs = new Map<string, Buffer>();
  const bytesOf = ({ blobId, offset, size }) => blobs.get(blobId).subarray(offset, offset + size);
  const listening = { addListener() {}, removeListeners() {} };
  let lastId = 0;

  /** Follows every redirect and reports only the last URL, as both platforms do. */
  async function send(id: number, { method, url, headers, data }) {
    const body = data.blob
      ? bytesOf(data.blob)
      : data.base64
        ? Buffer.from(data.base64, 'base64')
        : data.string;
    const response = await fetch(url, { method, headers, body });
    emit('didReceiveNetworkResponse', [
      id,
      response.status,
      Object.fromEntries(response.headers),
      response.url,
    ]);
    const blobId = randomUUID();
    blobs.set(blobId, Buffer.from(await response.arrayBuffer()));
    emit('didReceiveNetworkData', [id, { blobId, offset: 0, size: blobs.get(blobId).length }]);
  }

  return {
    Networking: {
      ...listening,
      sendRequest(request, created) {
        const id = ++lastId;
        created(id);
        const complete = (error?: Error) => emit('didCompleteNetworkResponse', [id, error?.message, false]);
        send(id, request).then(() => complete(), complete);
      },
      abortRequest() {},
    },
    BlobModule: {
      getConstants: () => ({}),
      addNetworkingHandler() {},
      createFromParts(parts, blobId) {
        const chunks = parts.map(({ type, data }) => (type === 'blob' ? bytesOf(data) : Buffer.from(data)));
        blobs.set(blobId, Buffer.concat(chunks));
      },
    },
    FileReaderModule: {
      readAsDataURL: async (blob) => `data:;base64,${bytesOf(blob).toString('base64')}`,
    },
    RNGetRandomValues: { getRandomBase64: (size) => randomBytes(size).toString('base64') },
    ExpoSQLite: {
      defaultDatabaseDirectory: folder,
      NativeDatabase,
      NativeStatement,
      ensureDatabasePathExistsSync() {},
    },
  };
}

class NativeDatabase {
  db: Database.Database;
  constructor(path: string) {
    this.db = new Database(path);
  }
  initSync() {}
  execSync = (sql: string) => void this.db.exec(sql);
  isInTransactionSync = () => this.db.inTransaction;
  prepareSync(statement: NativeStatement, sql: string) {
    statement.prepared = this.db.prepare(sql);
  }
}

class NativeStatement {
  prepared: Database.Statement;
  rows: object[];
  runSync(_database, primitives: object, blobs: object) {
    const values = Object.values({ ...primitives, ...blobs });
    this.rows = this.prepared.all(
      values.map((value) => (ArrayBuffer.isView(value) ? Buffer.from(value) : value)),
    );
    return { firstRowValues: valuesOf(this.rows[0] ?? {}) };
  }
  getColumnNamesSync = () => Object.keys(this.rows[0] ?? {});
  getAllSync = () => this.rows.slice(1).map(valuesOf);
  finalizeSync() {}
}

const valuesOf = (row: object) =>
  Object.values(row).map((value) => (value instanceof ArrayBuffer ? new Uint8Array(value) : value));
