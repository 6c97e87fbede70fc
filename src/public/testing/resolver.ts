/** The part of what msw hands a resolver that the kit reads. The rest passes through. */
export interface ResolverInfo {
  request: Request;
}

/**
 * An msw response resolver, other than a generator. It is spelt out here so that
 * `checkIdempotency` loads and compiles without msw.
 */
export type Resolver<Info extends ResolverInfo = ResolverInfo> = (
  info: Info,
) => Response | undefined | Promise<Response | undefined>;
