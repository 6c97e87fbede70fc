export type Awaitable<T> = T | Promise<T>;

/** An interface is no `Record`, having no index signature, so its values are checked only at run time. */
export type Members<Value> = Record<string, Value> | (object & NotBuiltIn);

/** Rules out lists, promises and functions. */
interface NotBuiltIn {
  [Symbol.iterator]?: never;
  [Symbol.toStringTag]?: never;
  [Symbol.hasInstance]?: never;
}
